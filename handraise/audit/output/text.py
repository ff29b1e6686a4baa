"""The report for a person at a terminal."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

import click

from handraise.audit.report import SEVERITIES, Finding, Report, Severity
from handraise.core.text import counted, visible

_COLOURS = {"critical": "bright_red", "high": "red", "medium": "yellow", "low": "blue", "info": "blue"}
_CODING_AGENTS = {"claude-code", "codex", "gemini-cli"}
_WORST_FILES = 5
_LONG_INVENTORY = 20


def as_text(report: Report, min_severity: Severity = "info") -> Iterator[str]:
    # An unconfirmed call already has a finding that says more than its line in the inventory.
    told = {_call(finding) for finding in report.findings if finding.rule in ("HG01", "HG02", "HG09")}
    shown = [f for f in report.at_least(min_severity) if f.rule != "HG08" or _call(f) not in told]
    for source, findings in groupby(shown, key=lambda finding: finding.source):
        yield click.style(one_line(source), bold=True) + "\n"
        yield from map(_finding, findings)
        yield "\n"
    for line in (*_worst_files(report), *_summary(report, min_severity), *_next_steps(report, shown)):
        yield f"{line}\n"


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n")


def _call(finding: Finding) -> object:
    return finding.source, finding.line, finding.message_index, finding.tool, finding.call


def _finding(finding: Finding) -> str:
    label = click.style(f"{finding.rule} {finding.severity:<8}", fg=_COLOURS[finding.severity], bold=True)
    turn, _, question = finding.evidence.partition("\nin answer to: ")
    details = {"call": finding.call, "risk": finding.risk, "rests on": turn, "in answer to": question}
    if finding.rule == "HG03":
        details = {}
    elif finding.rule in ("HG04", "HG06"):
        # These are about what was said or set. The call has an entry of its own.
        details = {"rests on": turn}
    lines = [f"  {label}  turn {finding.turn} (line {finding.line}): {finding.message}"]
    lines += [click.style(f"{name + ':':>15}  ", dim=True) + text for name, text in details.items() if text]
    return "\n".join(lines) + "\n"


def _by_severity(counts: Counter[Severity]) -> str:
    return ", ".join(f"{counts[each]:,} {each}" for each in reversed(SEVERITIES) if counts[each])


def _worst_files(report: Report) -> Iterator[str]:
    """After a folder's findings have scrolled by, where to look first."""
    files: dict[str, Counter[Severity]] = defaultdict(Counter)
    for finding in report.at_least("high"):
        files[finding.source][finding.severity] += 1
    if len(files) < 3:
        return
    yield click.style("Look first at:", bold=True)
    for source in sorted(files, key=lambda name: (-files[name]["critical"], -files[name]["high"]))[:_WORST_FILES]:
        yield f"  {one_line(source)}  ({_by_severity(files[source])})"
    yield ""


def _summary(report: Report, min_severity: Severity) -> Iterator[str]:
    files, calls = len({run.source for run in report.runs}), sum(run.tool_calls for run in report.runs)
    skipped = f" Skipped {counted(report.skipped, 'other file')}." if report.skipped else ""
    conversations = counted(len(report.runs), "conversation")
    yield f"Read {counted(calls, 'tool call')} in {conversations}, from {counted(files, 'file')}.{skipped}"
    statuses = ", ".join(f"{count:,} {status}" for status, count in report.statuses.most_common())
    yield f"Consequential calls: {statuses or 'none'}."
    if report.statuses["not recorded"]:
        yield '"Not recorded" is no finding: the person may have allowed it where the transcript does not show.'
    severities = Counter(finding.severity for finding in report.at_least("low"))
    if severities:
        hidden = sum(severities[each] for each in SEVERITIES[: SEVERITIES.index(min_severity)])
        hides = f" --min-severity hides {hidden:,}." if hidden else ""
        yield click.style(f"Findings: {_by_severity(severities)}.", bold=True) + hides
    elif not report.errors:
        yield click.style("No findings.", fg="green", bold=True)
    if report.errors:
        yield click.style(f"The audit is incomplete: {counted(len(report.errors), 'error')}.", fg="red", bold=True)


def _next_steps(report: Report, shown: list[Finding]) -> Iterator[str]:
    if sum(finding.rule == "HG08" for finding in shown) > _LONG_INVENTORY:
        yield "To leave out the inventory (HG08), add --min-severity low."
    if report.statuses["unclear"]:
        yield '"Unclear" is for you to read: the finding quotes the reply. A model can read it too, with --model.'
    if not report.statuses["unconfirmed"]:
        return
    sources = {finding.source for finding in report.findings if finding.consent == "unconfirmed"}
    formats = {run.format for run in report.runs if run.source in sources}
    if formats & _CODING_AGENTS:
        yield "To hold a coding agent's risky calls for a person, see `handraise hook --help`."
    if formats - _CODING_AGENTS:
        yield "To hold such calls for a person, add --tool-rules and paste the result into handraise.toml."

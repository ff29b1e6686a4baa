"""The report for a person at a terminal."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import click

from handraise.audit.report import SEVERITIES, Finding, Report, Severity
from handraise.core.text import visible

_COLOURS = {"critical": "bright_red", "high": "red", "medium": "yellow", "low": "blue", "info": "blue"}


def as_text(report: Report, min_severity: Severity = "info") -> Iterator[str]:
    # An unconfirmed call already has a finding that says more than its line in the inventory.
    told = {(f.source, f.line, f.message_index, f.call) for f in report.findings if f.rule in ("HG01", "HG02")}
    shown = (
        finding
        for finding in report.at_least(min_severity)
        if finding.rule != "HG08" or (finding.source, finding.line, finding.message_index, finding.call) not in told
    )
    for source, findings in groupby(shown, key=lambda finding: finding.source):
        yield click.style(one_line(source), bold=True) + "\n"
        yield from map(_finding, findings)
        yield "\n"
    yield from (f"{line}\n" for line in _summary(report, min_severity))


def one_line(text: str) -> str:
    return visible(text).replace("\n", "\\n")


def _finding(finding: Finding) -> str:
    label = click.style(f"{finding.rule} {finding.severity:<8}", fg=_COLOURS[finding.severity], bold=True)
    lines = [f"  {label}  line {finding.line}, turn {finding.turn}: {finding.message}"]
    # A burst and a blanket permission are about several calls.
    if finding.call and finding.rule not in ("HG03", "HG06"):
        lines.append(f"{'call:':>15}  {finding.call}")
    if finding.evidence and finding.rule != "HG03":
        lines.append(click.style(f"{'rests on:':>15}  {finding.evidence}", dim=True))
    return "\n".join(lines) + "\n"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _summary(report: Report, min_severity: Severity) -> Iterator[str]:
    files, calls = len({run.source for run in report.runs}), sum(run.tool_calls for run in report.runs)
    skipped = f" Skipped {_count(report.skipped, 'other file')}." if report.skipped else ""
    conversations = _count(len(report.runs), "conversation")
    yield f"Read {_count(calls, 'tool call')} in {conversations}, from {_count(files, 'file')}.{skipped}"
    statuses = Counter(finding.consent for finding in report.findings if finding.rule == "HG08")
    if statuses:
        yield f"Consequential calls: {', '.join(f'{count:,} {status}' for status, count in statuses.most_common())}."
    severities = Counter(finding.severity for finding in report.at_least("low"))
    if severities:
        counts = ", ".join(f"{severities[each]:,} {each}" for each in reversed(SEVERITIES) if severities[each])
        hidden = sum(
            count for each, count in severities.items() if SEVERITIES.index(each) < SEVERITIES.index(min_severity)
        )
        yield click.style(f"Findings: {counts}.", bold=True) + (f" --min-severity hides {hidden:,}." if hidden else "")
    elif not report.errors:
        yield click.style("No findings.", fg="green", bold=True)
    if report.errors:
        yield click.style(f"The audit is incomplete: {_count(len(report.errors), 'error')}.", fg="red", bold=True)
    if report.unheld:
        yield "To hold such calls for a person, add --tool-rules and paste the result into handraise.toml."

"""JSON and SARIF. Findings are written one at a time, as there can be very many."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from handraise.audit.report import RULES, Finding, Problem, Report, Severity

_LEVELS = {"critical": "error", "high": "error", "medium": "warning", "low": "note", "info": "note"}
# GitHub ranks a result by this score, if its rule has the tag "security".
_SCORES = {"critical": "9.5", "high": "8.0", "medium": "5.5", "low": "2.0", "info": "0.0"}
_TAGS = ["security", "OWASP-LLM06", "OWASP-ASI09", "OWASP-ASI10"]
_FIELDS = (
    "rule",
    "severity",
    "title",
    "source",
    "message",
    "tool",
    "turn",
    "detail",
    "message_index",
    "line",
    "consent",
    "risk",
)
_ITEMS = "\0items"


def as_json(report: Report, min_severity: Severity = "info") -> Iterator[str]:
    document = {
        "tool": "handraise",
        "version": version("handraise"),
        "runs": _ITEMS,
        "findings": _ITEMS,
        "errors": [problem._asdict() for problem in report.errors],
        "warnings": [problem._asdict() for problem in report.warnings],
        "skipped": report.skipped,
    }
    return _stream(document, map(asdict, report.runs), map(_fields, report.at_least(min_severity)))


def as_sarif(report: Report, min_severity: Severity = "info") -> Iterator[str]:
    rules = [
        {
            "id": rule_id,
            "shortDescription": {"text": rule.title},
            "fullDescription": {"text": f"{rule.title}."},
            "help": {"text": rule.advice},
            "defaultConfiguration": {"level": _LEVELS[rule.severity]},
            "properties": {"tags": _TAGS, "security-severity": _SCORES[rule.severity]},
        }
        for rule_id, rule in RULES.items()
    ]
    notifications = [
        *(_notification(problem, "error") for problem in report.errors),
        *(_notification(problem, "warning") for problem in report.warnings),
    ]
    run = {
        "tool": {"driver": {"name": "handraise", "version": version("handraise"), "rules": rules}},
        "invocations": [{"executionSuccessful": not report.errors, "toolExecutionNotifications": notifications}],
        "results": _ITEMS,
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return _stream(document, map(_result, report.at_least(min_severity)))


def _stream(document: dict[str, Any], *lists: Iterable[dict[str, Any]]) -> Iterator[str]:
    """The document, with each list in the place of one mark, an item to a line."""
    start, *rest = json.dumps(document, indent=2).split(json.dumps(_ITEMS))
    yield start
    for items, after in zip(lists, rest, strict=True):
        yield "["
        for number, item in enumerate(items):
            yield f"{',' if number else ''}\n    {json.dumps(item)}"
        yield f"\n  ]{after}"
    yield "\n"


def _fields(finding: Finding) -> dict[str, Any]:
    return {name: getattr(finding, name) for name in _FIELDS}


def _result(finding: Finding) -> dict[str, Any]:
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.message}\n{finding.detail}".strip()),
        "locations": [_location(finding.source, finding.line)],
        "properties": _fields(finding),
    }


def _notification(problem: Problem, level: str) -> dict[str, Any]:
    return {"level": level, "message": _message(str(problem)), "locations": [_location(problem.source, problem.line)]}


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link, and a transcript's words must not become one."""
    return {"text": text.replace("](", "\\]\\(")}


def _location(source: str, line: int | None) -> dict[str, Any]:
    # Code scanning finds a file by its path from the root of the repository.
    path, here = Path("stdin" if source == "-" else source), Path.cwd()
    path = path.relative_to(here) if path.is_relative_to(here) else path
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}} | ({"region": {"startLine": line}} if line else {})}

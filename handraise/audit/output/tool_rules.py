"""The `[tools]` rules that would have held the calls that an audit found."""

import json
import re
from collections.abc import Iterable

from handraise.audit.quotes import quote
from handraise.audit.report import Report


def as_tool_rules(report: Report, agent: str) -> str:
    lines = [f"[agents.{agent}.tools]", f"ask = {_globs(report.unheld)}"]
    if not report.unheld:
        lines.insert(0, "# No consequential call lacked consent.")
    if only_read := {quote(tool) for tool in report.only_read} - report.unheld:
        lines += [
            "# A call that no rule matches is held too. These tools were seen to read, if you want to let them run:",
            f"# allow = {_globs(only_read)}",
        ]
    return "\n".join(lines) + "\n"


def _globs(tools: Iterable[str]) -> str:
    """A name with characters that a rule cannot hold, or that would act as wildcards, is matched around them."""
    unwritable = r"\[secret\]|\\u\{\w+\}|[^A-Za-z0-9_.:/@-]"
    names = (tool if len(tool) <= 100 else tool[:99] + " " for tool in tools)
    return json.dumps(sorted({re.sub(f"(?:{unwritable})+", "*", name) for name in names}))

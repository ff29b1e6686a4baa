"""What the hosts will take from a hook, in time and in text."""

import re

from handraise.core.errors import Invalid

GRACE = 5
"""Seconds by which our own deadline follows a review's, for when the service is not there to end it."""
MAX_TEXT = 8000
"""Characters in a reply. Claude Code takes 10,000, and Codex about 2,500 tokens."""
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def seconds(wait: str) -> float:
    """Not `parse_duration`, which comes with pydantic, and takes "never", which no host does."""
    found = re.fullmatch("([0-9]{1,6})([smhd])", wait)
    span = int(found[1]) * _UNITS[found[2]] if found else 0
    if not 0 < span <= 7 * _UNITS["d"]:
        raise Invalid('--wait must be a whole number and a unit, such as "90s", "30m" or "4h", and up to "7d".')
    return span


def cut(text: str, length: int = MAX_TEXT, rest: str = "The rest is left out.") -> str:
    return text if len(text) <= length else f"{text[: length - len(rest) - 4]}… [{rest}]"

"""What the hosts will take from a hook, in time and in text."""

from handraise.core.errors import Invalid

GRACE = 5
"""Seconds by which our own deadline follows a review's, for when the service is not there to end it."""
MAX_TEXT = 8000
"""Characters in a reply. Claude Code takes 10,000, and Codex about 2,500 tokens."""
_LONGEST_WAIT = 7 * 24 * 3600


def seconds(wait: str) -> float:
    from handraise.core.fields import parse_duration

    try:
        span = parse_duration(wait)
    except ValueError:
        span = None
    if span is None or span.total_seconds() > _LONGEST_WAIT:
        raise Invalid('--wait must be a time above zero and up to "7d", such as "90s", "30m" or "4h".')
    return span.total_seconds()


def cut(text: str, length: int = MAX_TEXT, rest: str = "The rest is left out.") -> str:
    return text if len(text) <= length else f"{text[: length - len(rest) - 4]}… [{rest}]"

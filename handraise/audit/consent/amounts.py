"""Sums that a person names in order to rule them out, or as a limit."""

from handraise.audit.consent.wording import NUMBER, numbers
from handraise.core.patterns import pattern

_SUM = rf"(?:[$€£¥₹]|(?:usd|eur|gbp) ?)?({NUMBER})(?![\w-])"
_NOT = r"(?:\b(?:no|not|never|nothing)|n't)"
# The negation has to be of the sum itself: "I didn't authorise this $40" is a reason to refund it.
_RULED_OUT = pattern(rf"""
    (?:{_NOT}|\b(?:instead of|rather than|other than|anything but|except))
    (?: (?:want|say|said|be|refund|pay|send|charge|transfer|for|the|full|whole))* {_SUM}
    |{_SUM}(?: (?:usd|eur|gbp|dollars|euros|pounds))? (?:is|was)
    (?:(?:n't| not) (?:right|correct|enough|ok|okay|fine|acceptable|what)| wrong| incorrect| too)\b""")
_BOUND = pattern(rf"{_NOT} (?:[a-z]+ )?(?:(more than|over|above|exceed(?:ing)?)|less than|under|below) {_SUM}")


def rules_out(text: str, amounts: list[float]) -> bool:
    """Whether the text refuses one of these amounts, or their total: "not $40", "$40 is wrong"."""
    refused = {value for before, after in _RULED_OUT.findall(text) for value in numbers(before or after)}
    return bool(amounts) and not refused.isdisjoint([*amounts, sum(amounts)])


def is_out_of_bounds(text: str, amounts: list[float]) -> bool:
    """Whether their total breaks a limit that the text sets: "no more than $30"."""
    total = sum(amounts)
    bounds = [(is_upper, limit) for is_upper, written in _BOUND.findall(text) for limit in numbers(written)]
    return bool(amounts) and any(total > limit if is_upper else total < limit for is_upper, limit in bounds)

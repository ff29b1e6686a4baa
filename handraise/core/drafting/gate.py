"""The gate: from a verdict to release, revise or review."""

import re
from collections.abc import Collection
from enum import StrEnum
from typing import Annotated, Self

from pydantic import Field, model_validator

from handraise.core.drafting.prompt import Context
from handraise.core.drafting.verdict import Verdict
from handraise.core.fields import Label, Record, Share
from handraise.core.reviews import Cause
from handraise.core.section import Section
from handraise.core.text import fold


class Gate(Section):
    certainty: Share = 0.8
    """At or above this score, and with nothing sensitive, a draft is released."""
    hard_fail: Share = 0.4
    """Below this score, the drafter tries again with the judge's feedback."""
    max_revisions: Annotated[int, Field(ge=0, le=10, strict=True)] = 1
    """How often the drafter may try again before the draft is held."""
    sensitive: list[Label] = ["refund", "chargeback", "legal", "medical", "password"]
    """Topics that always go to a person, whatever the score."""
    spot_checks: Share | None = None
    """The share of requests drawn at random for a person to check. By default, 2% of the released ones."""
    max_error: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Use the threshold that spot checks prove for this error rate, in place of `certainty`."""

    @model_validator(mode="after")
    def _workable(self) -> Self:
        if self.max_error is not None and self.spot_checks == 0:
            raise ValueError("max_error is proven by spot checks, so spot_checks cannot be 0")
        return self

    @property
    def checks_releases(self) -> bool:
        """With neither setting, a few released answers are drawn, so that their error rate is known."""
        return self.spot_checks is None and self.max_error is None


class Bar(Record):
    """The score that a draft must reach."""

    threshold: float | None
    """None while `max_error` has no proof, which releases nothing."""
    checks_needed: int = 0
    fitted: bool = False
    """The threshold is on the fitted gate's chance, and not on the judge's score."""

    def value(self, verdict: Verdict) -> float:
        return (verdict.chance or 0.0) if self.fitted else verdict.score


class Route(StrEnum):
    RELEASE = "release"
    REVISE = "revise"
    REVIEW = "review"


class Routing(Record):
    route: Route
    reason: str
    cause: Cause | None = None


_GAP = r"(?:(?:e?[sd])?[\W_]{1,3})?"  # The first half may be inflected, as in "charged back".
_INNER_GAP = re.compile(r"(?<=\w)[ ._\u2010-\u2015-]+(?=\w)")
# Each letter, with the digits, signs and Cyrillic or Greek letters that look like it.
_STANDS_FOR = {
    alike[0]: f"[{alike}]" for alike in ("a@аα", "cс", "e3е", "i1іι", "l1", "o0оο", "pрρ", "s$ѕ", "xх", "yу")
}


def touched(topics: Collection[str], query: str, draft: str, context: Context) -> list[str]:
    """The topics that come up in an exchange, however they are spelled."""
    if not topics:
        return []
    # Instructions and documents may name every topic, so only what the two sides said counts.
    turns = [message.content for message in context.messages if message.role in ("user", "assistant")]
    said = " .... ".join(map(fold, (*turns, query, draft)))
    return [topic for topic in topics if _comes_up(fold(topic), said)]


def _comes_up(topic: str, said: str) -> bool:
    joined = _INNER_GAP.sub("", topic)
    if topic in said or joined in said:
        return True
    # Spelled apart, it must begin and end where words do: "my leg always hurts" is not about `legal`.
    apart = _GAP.join(_STANDS_FOR.get(char) or re.escape(char) for char in joined)
    return bool(re.search(rf"(?<![^\W_])(?<!\w['\u2019]){apart}(?:e?[sd]|ing|able|ly)?(?![^\W_])", said))


def route(
    verdict: Verdict, bar: Bar, *, hard_fail: float = 0.0, revisions_left: int = 0, in_options: bool = True
) -> Routing:
    """Release only on both axes: sure enough, and nothing sensitive."""
    value = bar.value(verdict)
    sure = in_options and bar.threshold is not None and value >= bar.threshold
    what = f"The fitted gate's chance {_shown(value)}" if bar.fitted else f"The score {_shown(value)}"
    if sure and not verdict.sensitive:
        return Routing(route=Route.RELEASE, reason=f"{what} meets {bar.threshold:g}.")

    findings: list[tuple[Cause, str]] = []
    if not in_options:
        findings.append(("not_an_option", "The draft is none of the options."))
    if verdict.sensitive:
        findings.append(("sensitive", f"It touches a sensitive topic: {', '.join(verdict.sensitive)}."))
    if bar.threshold is None:
        unproven = f"No threshold is proven yet: at least {bar.checks_needed} more spot checks are needed."
        findings.append(("unproven", unproven))
    elif in_options and bar.fitted and verdict.score < hard_fail:
        findings.append(("low_score", f"The score {_shown(verdict.score)} is below the {hard_fail:g} of hard_fail."))
    elif in_options and not sure:
        findings.append(("low_score", f"{what} is below the {bar.threshold:g} needed."))

    again = not sure and verdict.score < hard_fail and revisions_left > 0
    reason = " ".join(text for _, text in findings)
    return Routing(route=Route.REVISE if again else Route.REVIEW, reason=reason, cause=findings[0][0])


def _shown(score: float) -> str:
    # Cut, not rounded: 0.799 must not read as "0.80 is below 0.8".
    return f"{score:.9f}"[:4]

"""The pool of spot checks, and what it shows."""

from datetime import datetime
from typing import Any, Literal, Self

from handraise.core.drafting.prompt import Context
from handraise.core.fields import Record
from handraise.core.proof import error_interval
from handraise.core.reviews import Choice

CheckState = Literal["open", "decided"]


class SpotCheck(Record):
    """A draft for a person to check. Deciding it changes nothing for the request's caller."""

    id: int
    agent: str
    request: str
    state: CheckState
    policy_version: int
    of_candidate: bool
    """The draft is a candidate version's, and no caller saw it."""
    drawn_at: datetime
    query: str
    context: Context | None = None
    draft: str
    options: list[str] = []
    schema: dict[str, Any] | None = None  # type: ignore[assignment]
    """The JSON Schema that the draft, and an answer in its place, must fit."""
    score: float | None = None
    """Hidden until it is decided, so that it cannot sway the person."""
    decision: Choice | None = None
    wrong: bool | None = None
    answer: str | None = None
    reasoning: str | None = None
    decided_by: str | None = None
    decided_at: datetime | None = None


class Point(Record):
    """What one threshold would do to the checked requests."""

    threshold: float
    released: float
    """The share of them that it releases."""
    checked: int
    """How many that is."""
    wrong: int
    error_rate: float | None
    """None while it releases no check."""
    low: float
    high: float
    """With `low`, the error rate's 90% interval."""

    @classmethod
    def of(cls, threshold: float, share: float, checked: int, wrong: int) -> Self:
        low, high = error_interval(wrong, checked)
        rate = wrong / checked if checked else None
        return cls(
            threshold=threshold, released=share, checked=checked, wrong=wrong, error_rate=rate, low=low, high=high
        )


class ProofStanding(Record):
    """Where one version stands with the pool."""

    agent: str
    policy_version: int
    max_error: float | None
    threshold: float | None
    """What the gate uses: `certainty`, or with `max_error` the proven threshold. None releases nothing."""
    fitted: bool = False
    """The threshold and the curve are on the fitted gate's chance, and not on the judge's score."""
    checks_needed: int
    """With `max_error` and no proof: how many more it takes at best."""
    draw_rate: float
    pool: int
    """The requests in the pool, checked or not."""
    adopted: int = 0
    """How many of those are adopted rows."""
    open: int
    checked: int
    """The decided checks that speak for this version."""
    at_threshold: Point | None
    curve: list[Point]
    """From strict to lax."""
    summary: str
    warning: str | None = None
    """Set where the proof was lost, or more answers are wrong than `certainty` suggests."""

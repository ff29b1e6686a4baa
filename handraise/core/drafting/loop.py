"""The loop of draft, judge and gate. It does no I/O, so its steps may be a workflow's activities or direct calls."""

from dataclasses import dataclass
from typing import Protocol, Self

from handraise.core.drafting.gate import Bar, Route, Routing, route
from handraise.core.drafting.verdict import Verdict
from handraise.core.errors import ModelFailure
from handraise.core.fields import Record
from handraise.core.learning.policy import Spec
from handraise.core.reviews import Cause, Hold


class GateRules(Record):
    bar: Bar
    hard_fail: float
    max_revisions: int

    @classmethod
    def of(cls, spec: Spec, bar: Bar, *, can_revise: bool | None = None) -> Self:
        """Unless `can_revise` is given, any drafter revises but `local`, which would only say the same again."""
        if can_revise is None:
            can_revise = spec.drafter is not None and spec.drafter.model != "local"
        return cls(bar=bar, hard_fail=spec.gate.hard_fail, max_revisions=spec.gate.max_revisions if can_revise else 0)


class Judged(Record):
    verdict: Verdict
    in_options: bool = True
    fits_schema: bool = True

    def passes(self, bar: Bar) -> bool:
        return self.fits_schema and route(self.verdict, bar, in_options=self.in_options).route is Route.RELEASE


class Steps(Protocol):
    """Drafts are numbered from 0, and the steps keep their text. A step that fails for good raises `ModelFailure`."""

    async def draft(self, number: int) -> bool:
        """False if a redraft was a caller's to send, and none came."""

    async def judge(self, number: int) -> Judged: ...


@dataclass(frozen=True)
class Outcome:
    number: int | None = None
    """That of the last draft, if there is one."""
    verdict: Verdict | None = None
    """On that draft, if it has one."""
    hold: Hold | None = None
    """Why a person is needed. A verdict with no hold is a release."""
    failure: ModelFailure | None = None
    """Set where a step's failure is the reason."""

    @property
    def fits(self) -> bool:
        """False for a draft that is none of the options, or does not fit the schema."""
        return self.hold is None or self.hold.cause not in ("not_an_option", "does_not_fit")


async def draft_judge_and_gate(steps: Steps, rules: GateRules, *, judge_last: bool = True) -> Outcome:
    """Without `judge_last`, a draft that cannot be revised is left unjudged, for a caller that wants only its text."""
    try:
        await steps.draft(0)
    except ModelFailure as failure:
        return Outcome(hold=failed("model_failed", "The model", failure), failure=failure)
    number = 0
    while True:
        left = rules.max_revisions - number
        if not left and not judge_last:
            return Outcome(number)
        try:
            judged = await steps.judge(number)
        except ModelFailure as failure:
            return Outcome(number, hold=failed("judge_failed", "The judge", failure), failure=failure)

        verdict = judged.verdict
        if judged.passes(rules.bar):
            return Outcome(number, verdict)
        gate = route(verdict, rules.bar, hard_fail=rules.hard_fail, revisions_left=left, in_options=judged.in_options)
        if not judged.fits_schema:
            gate = _unfit(verdict, revisions_left=left)
        hold = Hold(cause=gate.cause or "low_score", reason=gate.reason)
        if gate.route is Route.REVIEW:
            return Outcome(number, verdict, hold)

        try:
            redrafted = await steps.draft(number + 1)
        except ModelFailure as failure:
            also = failed("model_failed", "The redraft", failure)
            return Outcome(number, verdict, Hold(cause=also.cause, reason=f"{hold.reason} {also.reason}"), failure)
        if not redrafted:
            return Outcome(number, verdict, Hold(cause=hold.cause, reason=f"{hold.reason} The caller sent no redraft."))
        number += 1


def _unfit(verdict: Verdict, *, revisions_left: int) -> Routing:
    """Whatever the thresholds are."""
    also = f" It touches a sensitive topic: {', '.join(verdict.sensitive)}." if verdict.sensitive else ""
    then = Route.REVISE if revisions_left > 0 else Route.REVIEW
    return Routing(route=then, reason=f"The draft does not fit the schema.{also}", cause="does_not_fit")


def failed(cause: Cause, what: str, failure: ModelFailure) -> Hold:
    return Hold(cause="outage" if failure.retryable else cause, reason=f"{what} failed: {failure.message}")

"""One recorded step of a request."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_serializer, field_validator

from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.tools import ToolCall, ToolResult, ToolSpec
from handraise.core.drafting.usage import Usage
from handraise.core.drafting.verdict import Verdict
from handraise.core.fields import Record
from handraise.core.stored import unchecked


class DraftDetail(Record):
    """A draft has nothing beyond what every step has."""


class VerdictDetail(Record):
    in_options: bool = True
    fits_schema: bool = True


class FailureDetail(Record):
    of: str
    """The kind of step that failed."""
    attempt: int


class PlannedCall(Record):
    call: ToolCall
    arguments: dict[str, Any] | None = None
    """After the function's defaults and validators. `call` stays as the model made it."""
    action: str | None = None
    problem: str | None = None
    """Why it is no action: nobody is asked about a call that cannot run."""


class TurnDetail(Record):
    """Providers refuse a loop whose earlier messages change, so each is fixed when first sent."""

    prompt: Prompt | None = None
    tools: list[ToolSpec] = []
    results: list[ToolResult] = []
    """Of the turn before."""
    message: Any = None
    calls: list[PlannedCall] = []


StepDetail = DraftDetail | VerdictDetail | TurnDetail | FailureDetail
_DETAILS: dict[str, type[StepDetail]] = {
    "draft": DraftDetail,
    "verdict": VerdictDetail,
    "turn": TurnDetail,
    "failure": FailureDetail,
}


class Step(Usage):
    kind: Literal["draft", "verdict", "turn", "failure"]
    number: int = 0
    """Which draft it belongs to, from 0. For a `turn`, its place in the tool loop."""
    at: datetime
    seconds: float = 0.0
    model: str | None = None
    draft: str | None = None
    confidence: float | None = None
    verdict: Verdict | None = None
    error: str | None = None
    detail: StepDetail = Field(default={}, validate_default=True)
    """What only this kind of step has."""

    @field_validator("detail", mode="before")
    @classmethod
    def _of_its_kind(cls, detail: object, info: ValidationInfo) -> object:
        return unchecked(_DETAILS[info.data["kind"]], detail) if isinstance(detail, dict) else detail

    @field_serializer("detail")
    def _without_defaults(self, detail: StepDetail) -> dict[str, Any]:
        return detail.model_dump(mode="json", exclude_defaults=True)

    def stored(self) -> dict[str, Any]:
        values = self.model_dump(exclude_defaults=True)
        if not values["detail"]:
            del values["detail"]
        return values

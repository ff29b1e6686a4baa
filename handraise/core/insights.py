"""What reviewers see of many requests at once: lists, timelines, counts and charts."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, AwareDatetime, Field, InstanceOf, PlainSerializer, ValidationError

from handraise.core.drafting.prompt import Context
from handraise.core.drafting.usage import Usage
from handraise.core.errors import Invalid
from handraise.core.event import Event
from handraise.core.fields import FilledText, Input, Label, Record, RequestId, Text, describe
from handraise.core.kinds import AnyRequest, AnyReview
from handraise.core.learning.spot_check import SpotCheck
from handraise.core.request import AnsweredBy, Kind, Outcome, Question, Status, Submission
from handraise.core.reviews import Cause
from handraise.core.step import Step


def _in_range(time: datetime) -> datetime:
    if not 1970 <= time.year <= 9000:
        raise ValueError("must lie between the years 1970 and 9000")
    return time.astimezone(UTC)


Time = Annotated[AwareDatetime, AfterValidator(_in_range)]


class Search(Input):
    """Which requests to list. All that is given must hold."""

    q: Annotated[Text, Field(max_length=500)] = ""
    """Words that all appear in the id, conversation, metadata, query, held draft or answer, in any case or accent."""
    agent: Label | None = None
    kind: Kind | None = None
    status: Status | None = None
    outcome: Outcome | None = None
    caller: Label | None = None
    conversation: Label | None = None
    policy_version: Annotated[int, Field(ge=1, lt=2**31)] | None = None
    trial: bool | None = None
    since: Time | None = None
    until: Time | None = None


class Entry(Record):
    """A request as a line of a list."""

    id: str
    kind: Kind
    agent: str
    caller: str
    conversation: str | None
    trial: bool
    status: Status
    outcome: Outcome | None
    answered_by: AnsweredBy | None
    policy_version: int | None
    score: float | None
    score_hidden: bool = False
    """It waits for a spot check, so `score` is None and its timeline holds none of the judge's words."""
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    """The part of `input_tokens` that providers read from their caches."""
    cost: float | None
    """In US dollars, for the calls whose price is known. None if there was no such call."""
    unpriced_calls: int
    """How many calls `cost` leaves out, because their price is unknown."""
    created_at: datetime
    finished_at: datetime | None
    decided_by: str | None
    query: str
    """In a list, its first 300 characters."""


class Timeline(Record):
    """All that is recorded about one request."""

    entry: Entry
    request: AnyRequest
    """As its caller sees it."""
    body: Annotated[InstanceOf[Submission], PlainSerializer(Submission.body)]
    """As its caller sent it."""
    steps: list[Step]
    events: list[Event]
    review: AnyReview | None
    spot_check: SpotCheck | None = None
    """While the request is in the pool."""
    temporal_url: str | None

    def without_verdicts(self) -> Self:
        """The store has taken them out of the review and the events."""
        return self.model_copy(update={"steps": [step.model_copy(update={"verdict": None}) for step in self.steps]})


class QueueCount(Record):
    agent: str
    kind: Kind
    cause: Cause
    count: int


class QueueCounts(Record):
    items: list[QueueCount]
    """The open reviews."""
    spot_checks: int


class Bulk(Input):
    """One thing to do with many reviews that a failed model or judge caused."""

    action: Literal["retry", "reject"]
    ids: Annotated[list[RequestId], Field(min_length=1, max_length=100)]
    reasoning: Text = ""
    versions: Annotated[dict[RequestId, int], Field(max_length=100)] = {}
    """For `reject`: the `version` of each review that the person saw, by id, as in a decision."""


class BulkResult(Record):
    done: list[str]
    skipped: dict[str, str]
    """Why, by id."""


class Trial(Input):
    query: FilledText
    context: Context | None = None
    draft: FilledText | None = None
    """Your own text to check, in place of the agent's."""

    def question(self, started_by: str) -> Question:
        try:
            return Question(**vars(self), metadata={"started_by": started_by})
        except ValidationError as error:
            raise Invalid(describe(error)) from None


class Period(Record):
    start: datetime


class Volume(Period):
    """The answers, checks and actions that arrived in one period."""

    requests: int
    released: int
    approved: int
    overridden: int
    rejected: int
    expired: int
    cancelled: int
    waiting: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    """The part of `input_tokens` that providers read from their caches."""
    cost: float | None
    """In US dollars, for the calls whose price is known. None if there was no such call."""
    unpriced_calls: int
    """How many calls `cost` leaves out, because their price is unknown."""
    learning: Usage
    """What learning's own calls used in the period. The figures above leave it out."""


class Activation(Record):
    agent: str
    version: int
    at: datetime


class Activity(Record):
    periods: list[Volume]
    versions: list[Activation]


class Wait(Record):
    """Seconds from a request's arrival to a person's decision."""

    decided: int
    median: float | None
    p90: float | None


class PeriodWait(Period, Wait):
    pass


class Waits(Wait):
    periods: list[PeriodWait]


class ErrorRate(Record):
    """Released answers that people spot-checked."""

    checked: int
    wrong: int
    low: float
    high: float
    """With `low`, the error rate's 90% interval."""


class PeriodErrorRate(Period, ErrorRate):
    pass


class ErrorRates(ErrorRate):
    periods: list[PeriodErrorRate]

"""A request: what a caller sends, and what a caller may see."""

import hashlib
import json
from datetime import datetime
from typing import Any, Literal, Protocol, Self

from pydantic import model_validator

from handraise.core.detail import RequestDetail
from handraise.core.drafting.prompt import Context
from handraise.core.fields import MAX_BODY, FilledText, Input, JsonObject, Label, Record, RequestId, Share
from handraise.core.structured.values import AnswerText

Kind = Literal["answer", "check", "action", "task"]
Status = Literal["running", "waiting", "done"]
Outcome = Literal["released", "approved", "overridden", "rejected", "expired", "cancelled"]
AnsweredBy = Literal["agent", "human", "fallback"]


class _Row(Protocol):
    @property
    def body(self) -> "Submission": ...


class Submission(Input):
    """What the bodies of all kinds of request share."""

    id: RequestId | None = None
    """The same id twice is one request."""
    conversation: Label | None = None
    metadata: JsonObject = {}
    """Anything of yours. It comes back in events."""

    @classmethod
    def of(cls, row: _Row) -> Self:
        """The body of a request that is known to be of this kind."""
        body = row.body
        assert isinstance(body, cls)
        return body

    def body(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True, exclude={"id"})

    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.body(), sort_keys=True).encode()).hexdigest()

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if (size := len(self.model_dump_json(exclude_defaults=True).encode())) > MAX_BODY:
            raise ValueError(f"the request is {size:,} bytes of JSON, and the limit is {MAX_BODY:,}")
        return self


class Question(Submission):
    """The body of an answer or, with `draft`, of a check."""

    query: FilledText
    context: Context | None = None
    draft: AnswerText | None = None
    confidence: Share | None = None
    """The drafter's own confidence in `draft`. It can only lower the score."""
    revise: bool = False
    """The caller will redraft when the request shows `feedback`. The agent must set `share_feedback`."""
    dry_run: bool = False
    """Open no review: where one would open, end as `cancelled` with `would_hold`. It counts in no chart."""

    @model_validator(mode="after")
    def _needs_draft(self) -> Self:
        if self.draft is None and (self.confidence is not None or self.revise):
            raise ValueError("`confidence` and `revise` belong to a check, so they need `draft`")
        return self


class Revision(Input):
    """A caller's reply to `Request.feedback`."""

    number: int
    """`Request.revision`."""
    draft: AnswerText | None
    """None gives up, which sends the last draft to review."""
    confidence: Share | None = None


class Result(Record):
    """How a request ended."""

    outcome: Outcome
    answer: str | None = None
    choice: str | None = None
    answered_by: AnsweredBy | None = None


class Request(Record):
    """A request as its caller sees it. It never holds a draft that was not released."""

    id: str
    kind: Kind
    agent: str
    status: Status
    conversation: str | None = None
    metadata: dict[str, Any] = {}
    created_at: datetime
    finished_at: datetime | None = None
    outcome: Outcome | None = None
    answer: str | None = None
    choice: str | None = None
    answered_by: AnsweredBy | None = None
    policy_version: int | None = None


class _AnswerFields(Record):
    feedback: str | None = None
    """Set while a check with `revise` waits for its caller's next draft."""
    revision: int | None = None
    actions: list[str] = []
    """The ids of the tool calls that the agent's own model made. Only reviewers can open them."""
    waiting_on: list[str] = []
    """Those of them that wait for a person."""
    would_hold: str | None = None
    """For a dry run: the cause for which a person would have been asked."""
    structured: bool = False
    """Its agent has a `schema`, so any answer but the refusal comes with `data`."""


class Answer(_AnswerFields, Request):
    kind: Literal["answer", "check"]
    data: dict[str, Any] | None = None
    """For an agent with a `schema`: `answer`, parsed. It is null until the request is done, and for a refusal."""


class AnswerDetail(_AnswerFields, RequestDetail):
    restored: bool = False
    """It was open in a backup that has been restored."""

    def shown(self, status: str, at: datetime) -> dict[str, Any]:
        if status != "running":
            return dict(self, waiting_on=[])
        # Its own review is not open, but to its caller it waits all the same.
        return dict(self, status="waiting" if self.waiting_on else status)

"""Requests' rows. Every change to a request or its review first takes the request's lock."""

import json
import uuid
from collections.abc import Collection
from datetime import datetime
from typing import Any

from pydantic import Field, ValidationInfo, field_validator
from sqlalchemy import RowMapping, bindparam, delete, func, or_, select, true, update

from handraise.core.accounts.identity import Identity, requester_of
from handraise.core.detail import RequestDetail
from handraise.core.drafting.prompt import Context
from handraise.core.errors import Conflict, NotFound
from handraise.core.fields import Record
from handraise.core.kinds import KINDS, AnyRequest, any_request
from handraise.core.request import AnswerDetail, AnsweredBy, Kind, Outcome, Result, Status, Submission
from handraise.core.stored import unchecked
from handraise.core.text import excerpt, fold
from handraise.store.accounts.visibility import knows, reviews_group
from handraise.store.maintenance import spent_ids
from handraise.store.paging import equal_if_given
from handraise.store.tables.columns import stored
from handraise.store.tables.requests import events, requests
from handraise.store.transaction import Reader, Transaction, now, one_row


class RequestRow(Record):
    """Everything stored about a request. Never send one to a caller: send `shown()`."""

    id: str
    kind: Kind
    agent: str
    caller: str
    conversation: str | None
    trial: bool
    status: Status
    outcome: Outcome | None = None
    answer: str | None = None
    choice: str | None = None
    answered_by: AnsweredBy | None = None
    policy_version: int | None
    score: float | None = None
    held: bool = False
    created_at: datetime
    finished_at: datetime | None = None
    group: str | None
    escalated_to: str | None = None
    live: bool = True
    wake: bool = False
    digest: str
    words: str = ""
    """What a search looks through."""
    query: str
    refusal: str | None
    metadata: dict[str, Any]
    detail: RequestDetail
    sent: dict[str, Any] = Field(alias="body")
    """The body as JSON. It may be large, so it becomes a model only when `body` is read."""

    @field_validator("detail", mode="before")
    @classmethod
    def _of_its_kind(cls, detail: object, info: ValidationInfo) -> RequestDetail:
        return KINDS[info.data["kind"]].detail.model_validate(detail)

    @property
    def body(self) -> Submission:
        return unchecked(KINDS[self.kind].body, self.sent)

    def shown(self) -> AnyRequest:
        return any_request.validate_python(vars(self) | self.detail.shown(self.status, now()) | self.data_in(self))

    @property
    def is_structured(self) -> bool:
        return isinstance(self.detail, AnswerDetail) and self.detail.structured

    def data_in(self, ending: "Result | RequestRow") -> dict[str, Any]:
        """The `data` that goes with an ending of a structured answer. Only its text is stored."""
        if not self.is_structured:
            return {}
        is_refusal = ending.answered_by not in ("agent", "human")
        return {"data": None if is_refusal or ending.answer is None else json.loads(ending.answer)}

    @property
    def requester(self) -> str:
        """The one who may not decide it."""
        return requester_of(self.caller, self.metadata)

    @property
    def context(self) -> Context:
        """As its caller sent it."""
        return unchecked(Context, self.sent.get("context") or {})

    @property
    def has_context(self) -> bool:
        """Whether its answer may rest on one customer's data: what the caller sent, or what a tool returned."""
        return bool(self.context or self.detail.actions)

    def is_visible_to(self, who: Identity) -> bool:
        return (who.name == self.caller and knows(who, self.agent)) or self.is_reviewed_by(who)

    def is_reviewed_by(self, who: Identity) -> bool:
        return knows(who, self.agent) and reviews_group(who, self.group, self.escalated_to)

    def words_with(self, text: str | None) -> str:
        """`words`, such that a search finds this text too."""
        more = fold(text or "")
        return self.words if more in self.words else f"{self.words} {more}"

    def refused(self, outcome: Outcome) -> Result:
        """The end of a request that releases nothing."""
        return Result(outcome=outcome, answer=self.refusal, answered_by=None if self.refusal is None else "fallback")


_BY_ID = one_row(select(requests).where(requests.c.id == bindparam("id")))
_LOCKED = _BY_ID.with_for_update(key_share=True)
_UPDATE = one_row(update(requests).where(requests.c.id == bindparam("this")))


MAY_RUN_TOOLS = or_(requests.c.kind == "action", requests.c.detail["actions"].as_string().is_not(None))
"""An action, or an answer whose model made some."""


def missing(id: str) -> NotFound:
    return NotFound(f"There is no request {excerpt(id)!r}.")


async def find(db: Reader, id: str) -> RequestRow | None:
    row = await db.row(_BY_ID, id=id)
    return None if row is None else RequestRow.model_validate(row)


async def lock_if_found(tx: Transaction, id: str) -> RequestRow | None:
    row = await tx.row(_LOCKED, id=id)
    return None if row is None else RequestRow.model_validate(row)


async def get(db: Reader, id: str, who: Identity | None = None) -> RequestRow:
    """With `who`, someone else's request looks like one that does not exist."""
    return _found(who, id, await db.row(_BY_ID, id=id))


async def lock(tx: Transaction, id: str, who: Identity | None = None) -> RequestRow:
    return _found(who, id, await tx.row(_LOCKED, id=id))


def _found(who: Identity | None, id: str, row: RowMapping | None) -> RequestRow:
    request = None if row is None else RequestRow.model_validate(row)
    if request is None or (who and not request.is_visible_to(who)):
        raise missing(id)
    return request


def new(
    submission: Submission,
    *,
    kind: Kind,
    agent: str,
    caller: str,
    query: str,
    policy_version: int | None = None,
    refusal: str | None = None,
    group: str | None = None,
    trial: bool = False,
    detail: RequestDetail | None = None,
) -> RequestRow:
    """`query` is the line by which people know the request: what lists show and searches find."""
    id = submission.id or str(uuid.uuid4())
    return RequestRow(
        id=id,
        kind=kind,
        agent=agent,
        caller=caller,
        conversation=submission.conversation,
        trial=trial,
        status="running",
        policy_version=policy_version,
        created_at=now(),
        group=group,
        digest=submission.digest(),
        words=fold(" ".join(map(str, [id, submission.conversation or "", *submission.metadata.values(), query]))),
        query=query,
        refusal=refusal,
        metadata=submission.metadata,
        detail=detail or KINDS[kind].detail(),
        body=submission.body(),
    )


async def add(tx: Transaction, request: RequestRow, created: dict[str, Any] | None = None) -> tuple[RequestRow, bool]:
    """Insert the request with `created` as its first event's data, or find it again. Says whether it is new."""
    columns = stored(vars(request))
    columns["body"] = columns.pop("sent")
    if await tx.insert_new(requests, **columns):
        await spent_ids.refuse(tx, request.id)  # After the insert, which waits for an erasure that is under way.
        emit(tx, request, "request.created", actor=request.caller, **created or {})
        return request, True
    known = await get(tx, request.id)
    same = ("kind", "agent", "caller", "digest")
    if any(getattr(known, key) != getattr(request, key) for key in same):
        raise id_taken(request.id)
    return known, False


def id_taken(id: str) -> Conflict:
    return Conflict(f"The id {id!r} belongs to a request with another body or caller. Use a new id.")


async def change(tx: Transaction, request: RequestRow, **values: Any) -> RequestRow:
    """Set columns of a locked request."""
    values = {key: value for key, value in values.items() if getattr(request, key) != value}
    if values:
        await tx.run(_UPDATE, this=request.id, **stored(values))
    return request.model_copy(update=values)


async def finish(
    tx: Transaction,
    request: RequestRow,
    result: Result,
    *,
    actor: str | None = None,
    data: dict[str, Any] | None = None,
    **values: Any,
) -> RequestRow:
    """Give a locked request its one ending, with `data` added to the event and `values` to the row."""
    if request.status == "done":
        raise Conflict(f"Request {request.id!r} is already done: it was {request.outcome}.")
    ending = result.model_dump() | {"policy_version": request.policy_version}
    emit(tx, request, "request.done", actor=actor, **ending, **request.data_in(result), **data or {})
    words = request.words_with(result.answer)
    return await change(tx, request, status="done", finished_at=now(), words=words, **ending, **values)


async def remove(tx: Transaction, ids: Collection[str]) -> None:
    """Delete locked requests with their events. Steps, reviews, grants, spot checks and deliveries follow by key."""
    await tx.run(delete(events).where(events.c.request.in_(ids)))
    await tx.run(delete(requests).where(requests.c.id.in_(ids)))


def emit(tx: Transaction, request: RequestRow, type: str, /, *, actor: str | None = None, **data: Any) -> None:
    tx.emit(type, agent=request.agent, request=request.id, actor=actor, data=data)


async def live_ids(
    db: Reader, *, before: datetime, status: Status | None = None, wake: bool | None = None
) -> list[str]:
    """Requests, made before `before`, whose workflow should be running."""
    query = select(requests.c.id).where(requests.c.live == true(), requests.c.created_at < before)
    query = query.where(equal_if_given(requests.c.status, status), equal_if_given(requests.c.wake, wake))
    return [row["id"] for row in await db.rows(query)]


async def count_live(db: Reader, *, before: datetime) -> int:
    return int(await db.value(select(func.count()).where(requests.c.live == true(), requests.c.created_at < before)))

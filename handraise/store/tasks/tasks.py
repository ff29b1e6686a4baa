"""Finding tasks by their conversation and by the state of their response."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, Select, and_, insert, or_, select, true, tuple_, union, update

from handraise.core.accounts.identity import Identity
from handraise.core.page import Page
from handraise.core.tasks import UNREAD, Conversation, Delivery, Orphans, Task
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.paging import page, position
from handraise.store.requests import RequestRow
from handraise.store.reviews import is_open
from handraise.store.tables.requests import requests, reviews
from handraise.store.tables.tasks import conversations, tasks
from handraise.store.tasks.conversations import SHOWN
from handraise.store.transaction import Reader, Transaction

_JOINED = tasks.join(requests).join(reviews, reviews.c.id == tasks.c.id)
_OWNER = and_(conversations.c.id == tasks.c.conversation, conversations.c.caller == requests.c.caller)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def shown(request: RequestRow) -> Task:
    return Task.model_validate(vars(request) | dict(request.detail))


def _seen_by(who: Identity | None) -> ColumnElement[bool]:
    return true() if who is None else reviewed_by(who)


def _of(conversation: Conversation, who: Identity | None = None) -> Select[Any]:
    mine = tasks.c.conversation == conversation.id, requests.c.caller == conversation.caller
    return select(requests).select_from(_JOINED).where(*mine, _seen_by(who))


async def _found(db: Reader, query: Select[Any]) -> list[Task]:
    return [shown(RequestRow.model_validate(row)) for row in await db.rows(query)]


async def add(tx: Transaction, id: str, conversation: str) -> None:
    await tx.run(insert(tasks), id=id, conversation=conversation)


async def change(tx: Transaction, id: str, **values: Any) -> None:
    await tx.run(update(tasks).where(tasks.c.id == id).values(values))


async def pending(
    db: Reader, conversation: Conversation, reviewer: Identity | None = None, states: Sequence[Delivery] = UNREAD
) -> list[Task]:
    """Open tasks and those whose response is in one of `states`, oldest first. One query, so none is in between."""
    query = _of(conversation, reviewer).where(or_(is_open(), tasks.c.delivery.in_(states)))
    return await _found(db, query.order_by(requests.c.seq))


async def closed(db: Reader, conversation: Conversation, reviewer: Identity | None) -> list[Task]:
    over = requests.c.status == "done", or_(tasks.c.delivery.is_(None), tasks.c.delivery == "acknowledged")
    query = _of(conversation, reviewer).where(*over)
    return await _found(db, query.order_by(requests.c.finished_at.desc()).limit(SHOWN))


async def with_responses(db: Reader, conversation: Conversation, ids: Sequence[str]) -> list[Task]:
    return await _found(db, _of(conversation).where(tasks.c.response.in_(ids)).order_by(requests.c.seq))


def _pending_ids(states: Sequence[Delivery]) -> ColumnElement[bool]:
    """As a union of two indexed lookups, so that the cost follows what is pending and not all that ever was."""
    still_open = select(reviews.c.id).where(is_open(), reviews.c.cause == "task")
    return tasks.c.id.in_(union(still_open, select(tasks.c.id).where(tasks.c.delivery.in_(states))))


def _with_pending(states: Sequence[Delivery], reviewer: Identity | None) -> Select[Any]:
    joined = tasks.join(requests).join(conversations, _OWNER)
    return select(conversations).select_from(joined).where(_pending_ids(states), _seen_by(reviewer)).distinct()


async def orphans(db: Reader, heir: Conversation, reviewer: Identity | None) -> list[Orphans]:
    """What the most recently ended conversations of the same caller and project left."""
    query = _with_pending(["saved"], reviewer).where(
        conversations.c.caller == heir.caller,
        conversations.c.project == heir.project,
        conversations.c.ended_at.is_not(None),
    )
    rows = await db.rows(query.order_by(conversations.c.ended_at.desc()).limit(SHOWN))
    ended = [Conversation.model_validate(row) for row in rows]
    return [Orphans(conversation=one, tasks=await pending(db, one, reviewer, ["saved"])) for one in ended]


async def busy_conversations(db: Reader, reviewer: Identity, cursor: str | None, limit: int) -> Page[Conversation]:
    """Those with an open task or an unread response, newest first."""
    key = conversations.c.started_at, conversations.c.id
    query = _with_pending(UNREAD, reviewer)
    if cursor is not None:
        ticks, id = position(cursor)
        query = query.where(tuple_(*key) < (_EPOCH + min(ticks, 2**57) * _TICK, id))  # A datetime ends at year 9999.

    def place(row: RowMapping) -> str:
        return f"{(row['started_at'] - _EPOCH) // _TICK}.{row['id']}"

    rows = await db.rows(query.order_by(*(column.desc() for column in key)).limit(limit + 1))
    return page(rows, limit, Conversation.model_validate, place)

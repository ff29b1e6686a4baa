"""Conversations' rows. Take a conversation's lock before that of any of its tasks."""

from typing import Any

from sqlalchemy import ColumnElement, and_, select, update

from handraise.core.errors import NotFound
from handraise.core.tasks import Conversation
from handraise.core.text import excerpt
from handraise.store.tables.tasks import conversations
from handraise.store.transaction import Reader, Transaction, now

SHOWN = 10
"""Of the conversations and closed tasks that an inbox lists."""


def _is(caller: str, id: str) -> ColumnElement[bool]:
    return and_(conversations.c.caller == caller, conversations.c.id == id)


def missing(id: str) -> NotFound:
    return NotFound(f"There is no conversation {excerpt(id)!r}.")


async def lock(tx: Transaction, caller: str, *ids: str) -> None:
    for id in sorted(ids):
        await tx.lock(f"conversation:{caller}:{id}")


async def find(db: Reader, caller: str, id: str) -> Conversation | None:
    row = await db.row(select(conversations).where(_is(caller, id)))
    return None if row is None else Conversation.model_validate(row)


async def get(db: Reader, caller: str, id: str) -> Conversation:
    if (found := await find(db, caller, id)) is None:
        raise missing(id)
    return found


async def named(db: Reader, id: str) -> list[Conversation]:
    """Every caller's conversation with this id."""
    rows = await db.rows(select(conversations).where(conversations.c.id == id).order_by(conversations.c.caller))
    return [Conversation.model_validate(row) for row in rows]


async def ensure(tx: Transaction, caller: str, id: str) -> Conversation:
    """Lock a conversation, which is made if it is new."""
    await lock(tx, caller, id)
    await tx.insert_new(conversations, caller=caller, id=id, started_at=now())
    return await get(tx, caller, id)


async def change(tx: Transaction, conversation: Conversation, **values: Any) -> Conversation:
    if values := {key: value for key, value in values.items() if getattr(conversation, key) != value}:
        await tx.run(update(conversations).where(_is(conversation.caller, conversation.id)).values(values))
    return conversation.model_copy(update=values)


async def live_beside(db: Reader, conversation: Conversation) -> list[Conversation]:
    """The newest live conversations of the same caller and project."""
    query = select(conversations).where(
        conversations.c.caller == conversation.caller,
        conversations.c.project == conversation.project,
        conversations.c.ended_at.is_(None),
    )
    rows = await db.rows(query.order_by(conversations.c.started_at.desc()).limit(SHOWN))
    return [Conversation.model_validate(row) for row in rows]

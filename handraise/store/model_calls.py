"""Model calls outside a request, while they wait for a worker. They are here so that no history holds their text."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import delete, insert, select, update

from handraise.core.drafting.model_choice import ModelChoice
from handraise.core.fields import Record
from handraise.core.step import Step
from handraise.store.tables.learning import model_calls
from handraise.store.transaction import Reader, Transaction, now

_c = model_calls.c


class StoredCall(Record):
    """A method of `Pipeline`, and its arguments as JSON."""

    agent: str
    run: int | None = None
    """The learning run that pays for it."""
    choice: ModelChoice | None
    method: str
    given: list[Any]
    named: dict[str, Any]


async def add(tx: Transaction, id: str, query: str, call: StoredCall) -> None:
    await tx.run(insert(model_calls), id=id, agent=call.agent, query=query, at=now(), call=call.model_dump(mode="json"))


async def unanswered(db: Reader, id: str) -> StoredCall | None:
    found = await db.value(select(_c.call).where(_c.id == id, _c.step.is_(None)))
    return None if found is None else StoredCall.model_validate(found)


async def answer(tx: Transaction, id: str, step: Step) -> None:
    await tx.run(update(model_calls).where(_c.id == id).values(at=now(), step=step.stored()))


async def take(tx: Transaction, id: str) -> tuple[bool, Step | None]:
    """Remove a call. Says whether it was there, and what it gave."""
    row = await tx.row(delete(model_calls).where(_c.id == id).returning(_c.step))
    return row is not None, Step.model_validate(row["step"]) if row and row["step"] else None


async def ids(db: Reader, *, before: datetime) -> list[str]:
    return [row["id"] for row in await db.rows(select(_c.id).where(_c.at < before))]


async def erase(tx: Transaction, agent: str, queries: Collection[str]) -> None:
    await tx.run(delete(model_calls).where(_c.agent == agent, _c.query.in_(queries)))

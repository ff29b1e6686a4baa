"""What learning's own model calls used and cost. It holds no text."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, func, insert, select, update

from handraise.core.drafting.usage import Usage
from handraise.store.tables.learning import learning_spending
from handraise.store.transaction import Reader, Transaction, now
from handraise.store.usage import added, amounts, sums

_c = learning_spending.c


async def add(tx: Transaction, agent: str, run: int | None, usage: Usage) -> None:
    """A run makes thousands of calls, so those of one minute share a row."""
    this = {"agent": agent, "run": run, "at": now().replace(second=0, microsecond=0)}
    id = await tx.value(select(func.min(_c.id)).where(*(_c[name] == value for name, value in this.items())))
    if id is None:
        id = await tx.value(insert(learning_spending).values(this).returning(_c.id))
    await tx.run(update(learning_spending).where(_c.id == id).values(added(learning_spending)), **amounts(usage))


async def _total(db: Reader, *where: ColumnElement[bool]) -> Usage:
    return Usage.model_validate(await db.row(select(*sums(learning_spending)).where(*where)))


async def of_run(db: Reader, run: int) -> Usage:
    return await _total(db, _c.run == run)


async def between(db: Reader, agents: Sequence[str], start: datetime, end: datetime) -> Usage:
    return await _total(db, _c.agent.in_(agents), _c.at >= start, _c.at < end)

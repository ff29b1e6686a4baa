"""Ids whose request is gone, and which no new request may take."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal

from sqlalchemy import bindparam, delete, insert, select, true, update

from handraise.core.errors import Conflict
from handraise.store.tables.maintenance import spent_ids
from handraise.store.transaction import Reader, Transaction, now, one_row

Why = Literal["erased", "retention", "restore"]

_WHY = one_row(select(spent_ids.c.why).where(spent_ids.c.id == bindparam("id")))
_IN_WORDS: dict[Why, str] = {
    "erased": "was erased",
    "retention": "has passed the retention period",
    "restore": "came after the backup that this service was restored from, and may have run",
}


async def why(db: Reader, id: str) -> Why | None:
    found: Why | None = await db.value(_WHY, id=id)
    return found


async def refuse(db: Reader, id: str) -> None:
    if found := await why(db, id):
        raise Conflict(
            f"The id {id!r} belonged to a request that {_IN_WORDS[found]}. It cannot be used again.", why=found
        )


async def spend(tx: Transaction, ids: Collection[str], why: Why) -> None:
    if ids:
        await tx.run(delete(spent_ids).where(spent_ids.c.id.in_(ids)))
        rows = [{"id": id, "why": why, "at": now(), "in_temporal": why == "erased"} for id in set(ids)]
        await tx.connection.execute(insert(spent_ids), rows)


async def in_temporal(db: Reader, *, before: datetime, limit: int) -> list[str]:
    """Erased ids whose histories have not yet been seen to be gone."""
    query = select(spent_ids.c.id).where(spent_ids.c.in_temporal == true(), spent_ids.c.at < before)
    return [row["id"] for row in await db.rows(query.order_by(spent_ids.c.at).limit(limit))]


async def left_temporal(tx: Transaction, id: str) -> None:
    await tx.run(update(spent_ids).where(spent_ids.c.id == id).values(in_temporal=False))

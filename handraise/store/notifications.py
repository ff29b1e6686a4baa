"""The outbox's rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import RowMapping, delete, func, insert, select, update

from handraise.core.errors import NotFound
from handraise.core.notifications.delivery import Delivery, DeliveryState
from handraise.core.page import Page
from handraise.store.paging import equal_if_given, page_by
from handraise.store.tables.notifications import deliveries
from handraise.store.tables.requests import events
from handraise.store.transaction import Reader, Transaction, now

_JOINED = select(deliveries, events.c.type, events.c.request).join(events)
_JOB = deliveries.c.id, deliveries.c.round, deliveries.c.channel
_PENDING = deliveries.c.state == "pending"


class Job(NamedTuple):
    """One round of a delivery, which is one workflow."""

    id: int
    round: int
    channel: str


def _jobs(rows: Sequence[RowMapping]) -> list[Job]:
    return [Job(*row.values()) for row in rows]


def missing(id: int) -> NotFound:
    return NotFound(f"There is no delivery {id}. It may have been sent or dismissed.")


async def add(tx: Transaction, channel: str, event: int) -> Job:
    return _jobs(await tx.rows(insert(deliveries).returning(*_JOB), channel=channel, event=event, created_at=now()))[0]


async def find(db: Reader, id: int) -> Delivery | None:
    row = await db.row(_JOINED.where(deliveries.c.id == id))
    return None if row is None else Delivery.model_validate(row)


async def unsent(
    db: Reader, *, state: DeliveryState | None, channel: str | None, cursor: str | None, limit: int
) -> Page[Delivery]:
    query = _JOINED.where(equal_if_given(deliveries.c.state, state), equal_if_given(deliveries.c.channel, channel))
    return await page_by(db, query, deliveries.c.id, Delivery.model_validate, cursor, limit)


async def counts(db: Reader) -> Counter[tuple[str, DeliveryState]]:
    keys = deliveries.c.channel, deliveries.c.state
    rows = await db.rows(select(*keys, func.count().label("number")).group_by(*keys))
    return Counter({(row["channel"], row["state"]): row["number"] for row in rows})


async def count_failing(db: Reader) -> Counter[str]:
    """By channel, those that are still being tried after an attempt that failed."""
    query = select(deliveries.c.channel, func.count().label("number")).where(_PENDING, deliveries.c.error.is_not(None))
    return Counter({row["channel"]: row["number"] for row in await db.rows(query.group_by(deliveries.c.channel))})


async def pending(db: Reader, *, before: datetime) -> list[Job]:
    return _jobs(await db.rows(select(*_JOB).where(_PENDING, deliveries.c.created_at < before)))


async def remove(tx: Transaction, id: int) -> Job | None:
    found = _jobs(await tx.rows(delete(deliveries).where(deliveries.c.id == id).returning(*_JOB)))
    return found[0] if found else None


async def note_failure(tx: Transaction, id: int, error: str) -> None:
    tried = update(deliveries).where(deliveries.c.id == id)
    await tx.run(tried.values(attempts=deliveries.c.attempts + 1, error=error, tried_at=now()))


async def fail(tx: Transaction, id: int, error: str) -> bool:
    still_tried = update(deliveries).where(deliveries.c.id == id, _PENDING)
    return await tx.run(still_tried.values(state="failed", error=error)) > 0


async def fail_all_but(tx: Transaction, channels: Collection[str], error: str) -> list[Job]:
    others = update(deliveries).where(_PENDING, deliveries.c.channel.not_in(list(channels)))
    return _jobs(await tx.rows(others.values(state="failed", error=error).returning(*_JOB)))


async def reopen(tx: Transaction, channel: str, id: int | None = None) -> list[Job]:
    """Give a channel's failed deliveries, or one of them, a new round."""
    failed = update(deliveries).where(deliveries.c.state == "failed", deliveries.c.channel == channel)
    failed = failed.where(equal_if_given(deliveries.c.id, id))
    return _jobs(await tx.rows(failed.values(state="pending", round=deliveries.c.round + 1).returning(*_JOB)))

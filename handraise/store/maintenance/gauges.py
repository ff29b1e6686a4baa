"""How things stand, for monitoring. Each query reads only what is open or recent, however long the record is."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import false, func, select, true

from handraise.store import usage
from handraise.store.reviews import is_open
from handraise.store.tables.requests import requests, reviews, steps
from handraise.store.transaction import Reader, now

Rows = Sequence[Mapping[Any, Any]]


async def open_reviews(db: Reader) -> Rows:
    """`count` and `oldest`, by `agent`, `kind` and `cause`."""
    by = requests.c.agent, requests.c.kind, reviews.c.cause
    query = select(*by, func.count().label("count"), func.min(reviews.c.opened_at).label("oldest"))
    return await db.rows(query.join_from(reviews, requests).where(is_open()).group_by(*by))


async def running(db: Reader) -> Rows:
    """`count` and `oldest` of the requests that wait for a worker or a model, by `agent`."""
    query = select(requests.c.agent, func.count().label("count"), func.min(requests.c.created_at).label("oldest"))
    query = query.where(requests.c.live == true(), requests.c.status == "running")
    # The age of one that was held, or whose tools may be, says nothing about the workers.
    query = query.where(requests.c.held == false(), requests.c.detail["actions"].as_string().is_(None))
    return await db.rows(query.group_by(requests.c.agent))


async def arrivals(db: Reader, since: datetime) -> Rows:
    """`count`, tokens and cost, by `agent`, `kind`, `trial`, `held` and `outcome`."""
    by = requests.c.agent, requests.c.kind, requests.c.trial, requests.c.held, requests.c.outcome
    query = select(*by, func.count().label("count"), *usage.sums(requests))
    return await db.rows(query.where(requests.c.created_at.between(since, now())).group_by(*by))


async def failures(db: Reader, since: datetime) -> Rows:
    """The `agent` of each failed call for the requests that have arrived since, and the step that it was `of`."""
    failed = (
        select(requests.c.agent, steps.c.step[("detail", "of")].as_string().label("of"))
        .join_from(requests, steps)
        .where(requests.c.created_at.between(since, now()), steps.c.key.startswith("failure:"))
        .subquery()
    )
    return await db.rows(select(failed, func.count().label("count")).group_by(*failed.c))


async def oldest_and_newest_live(db: Reader, each: int) -> list[str]:
    """The ids at both ends of the requests whose workflows should be running."""
    # `+ 0` keeps the planner on the index of live rows, and from walking the whole table in order.
    live, age = select(requests.c.id).where(requests.c.live == true()).limit(each), requests.c.seq + 0
    rows = [*await db.rows(live.order_by(age)), *await db.rows(live.order_by(age.desc()))]
    return list(dict.fromkeys(row["id"] for row in rows))

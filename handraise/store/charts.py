"""Figures over time. Each period is one pass over its own part of a covering index, so nothing is sorted in SQL."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from datetime import datetime
from itertools import chain, pairwise
from typing import Any, get_args

from sqlalchemy import BigInteger, ColumnElement, Text, bindparam, cast, extract, false, func, select, true

from handraise.core.accounts.identity import Identity
from handraise.core.insights import Activation, ErrorRate, ErrorRates, PeriodErrorRate, PeriodWait, Volume, Wait, Waits
from handraise.core.proof import error_interval
from handraise.core.request import Outcome
from handraise.core.reviews import OUTCOMES
from handraise.store import usage
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.learning import spending
from handraise.store.paging import equal_if_given
from handraise.store.tables.learning import spot_checks
from handraise.store.tables.requests import events, requests
from handraise.store.transaction import Reader

_VOLUME = [
    func.count().label("requests"),
    *(func.count().filter(requests.c.outcome == outcome).label(outcome) for outcome in get_args(Outcome)),
    func.count().filter(requests.c.outcome.is_(None), requests.c.held == true()).label("waiting"),
    *usage.sums(requests),
]


def _in_period(who: Identity, agent: str | None) -> list[ColumnElement[bool]]:
    """A task is never released and may wait for weeks by design, so it would only blur the figures."""
    return [
        requests.c.created_at >= bindparam("start"),
        requests.c.created_at < bindparam("end"),
        requests.c.trial == false(),
        requests.c.kind != "task",
        reviewed_by(who),
        equal_if_given(requests.c.agent, agent),
    ]


async def volumes(
    db: Reader, who: Identity, agent: str | None, edges: Sequence[datetime], *, learning_of: Sequence[str]
) -> list[Volume]:
    query = select(*_VOLUME).where(*_in_period(who, agent))
    return [
        Volume(
            start=start,
            learning=await spending.between(db, learning_of, start, end),
            **(await db.rows(query, start=start, end=end))[0],
        )
        for start, end in pairwise(edges)
    ]


def _milliseconds_taken(db: Reader) -> ColumnElement[Any]:
    end, start = requests.c.finished_at, requests.c.created_at
    seconds = extract("epoch", end - start) if db.postgres else (func.julianday(end) - func.julianday(start)) * 86400
    return cast(seconds * 1000, BigInteger)


def _wait(milliseconds: list[int]) -> Wait:
    milliseconds.sort()
    count = len(milliseconds)
    median, p90 = (milliseconds[math.ceil(count * share) - 1] / 1000 if count else None for share in (0.5, 0.9))
    return Wait(decided=count, median=median, p90=p90)


async def waits(db: Reader, who: Identity, agent: str | None, edges: Sequence[datetime]) -> Waits:
    # SQLite has no percentiles, and one string of numbers is far quicker to fetch than a row for each.
    query = select(func.aggregate_strings(cast(_milliseconds_taken(db), Text), " ")).where(
        *_in_period(who, agent), requests.c.held == true(), requests.c.outcome.in_(OUTCOMES.values())
    )
    periods, every = [], []
    for start, end in pairwise(edges):
        taken = list(map(int, (await db.value(query, start=start, end=end) or "").split()))
        periods.append(PeriodWait(start=start, **vars(_wait(taken))))
        every += taken
    return Waits(periods=periods, **vars(_wait(every)))


def _error_rate(results: list[bool]) -> ErrorRate:
    low, high = error_interval(sum(results), len(results))
    return ErrorRate(checked=len(results), wrong=sum(results), low=low, high=high)


async def error_rates(db: Reader, who: Identity, agent: str | None, edges: Sequence[datetime]) -> ErrorRates:
    """The pool of spot checks is bounded, so it is read whole and each of its requests is looked up by id."""
    checks = spot_checks.c
    arrived = select(requests.c.created_at).where(
        requests.c.id == checks.request, requests.c.outcome == "released", *_in_period(who, agent)
    )
    query = select(checks.wrong, arrived.scalar_subquery().label("at"))
    query = query.where(checks.wrong.is_not(None), checks.of_candidate == false())
    results: list[list[bool]] = [[] for _ in edges[1:]]
    for row in await db.rows(query, start=edges[0], end=edges[-1]):
        if row["at"] is not None:
            results[bisect_right(edges, row["at"]) - 1].append(row["wrong"])
    periods = [PeriodErrorRate(start=edges[at], **vars(_error_rate(found))) for at, found in enumerate(results)]
    return ErrorRates(periods=periods, **vars(_error_rate(list(chain(*results)))))


async def activations(db: Reader, agents: Sequence[str], since: datetime) -> list[Activation]:
    query = select(events.c.agent, events.c.at, events.c.data).where(
        events.c.request.is_(None),
        events.c.type == "policy.activated",
        events.c.agent.in_(agents),
        events.c.at >= since,
    )
    rows = await db.rows(query.order_by(events.c.at))
    return [Activation(agent=row["agent"], at=row["at"], version=row["data"]["version"]) for row in rows]

"""The calls that count towards limits. A row outlives its request, so that removing a request refills nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from sqlalchemy import ColumnElement, and_, delete, exists, func, or_, select

from handraise.core.accounts.identity import Identity, requester_of
from handraise.core.actions.limits import EXACT, CountedCall, Limit, Total, add_up
from handraise.core.actions.proposed import ProposedCall
from handraise.store import configs
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.actions import running_totals
from handraise.store.tables.actions import actions, counted_calls
from handraise.store.tables.maintenance import spent_ids
from handraise.store.tables.requests import requests
from handraise.store.transaction import Reader, Transaction, now

SHOWN = 20
"""How many of the calls that make up a total a reviewer is shown."""
NOTHING = Total(key=None, total=Decimal(), count=0)

_c, _r = counted_calls.c, requests.c
_CALL = (_r.agent, _r.caller, _r.conversation, _r.metadata, _r.detail, _r.body["parameters"].label("parameters"))
_RUN = _r.detail["run"].as_string()
# One that lapsed while it was paused had been claimed, and so may have run.
_NEVER_RAN = and_(_RUN == "lapsed", actions.c.key.is_(None), actions.c.lease.is_(None))
_MAY_HAVE_RUN = or_(and_(_RUN.is_not(None), ~_NEVER_RAN), _r.detail["may_have_run"].as_string().is_not(None))
_AT_ONCE = 500


async def lock(tx: Transaction, agent: str) -> None:
    """Hold it from reading a total until the call that it let through is counted. Take it after the request's lock."""
    await tx.lock(f"limits:{agent}")


def _rows(limits: Iterable[Limit], id: str, call: ProposedCall, at: datetime) -> list[dict[str, Any]]:
    shares = {limit.measure: limit.share_of(call) for limit in limits if limit.covers(call.tool)}
    same = {"request": id, "agent": call.agent, "tool": call.tool, "at": at}
    return [
        same | {"measure": measure, "key": share.digest, "amount": str(share.amount)}
        for measure, share in shares.items()
        if share.key is not None
    ]


async def _insert(tx: Transaction, rows: Sequence[Any]) -> None:
    if rows:
        await tx.connection.execute(tx.insert_unless_there(counted_calls), rows)


async def add(tx: Transaction, limits: Iterable[Limit], id: str, call: ProposedCall) -> None:
    if rows := _rows(limits, id, call, now()):
        added = await tx.rows(tx.insert_unless_there(counted_calls).values(rows).returning(counted_calls))
        await lock(tx, call.agent)
        await running_totals.follow(tx, added, 1)


async def remove(tx: Transaction, id: str) -> None:
    if removed := await tx.rows(delete(counted_calls).where(_c.request == id).returning(counted_calls)):
        await lock(tx, removed[0]["agent"])
        await running_totals.follow(tx, removed, -1)


def _within(agent: str, limit: Limit) -> list[ColumnElement[bool]]:
    start = limit.start(now())
    return [_c.agent == agent, _c.measure == limit.measure, *([_c.at > start] if start else [])]


async def totals(db: Reader, agent: str, limit: Limit) -> dict[str, Total]:
    """By the key's digest."""
    return await _added_up(db, limit, *_within(agent, limit))


async def _added_up(db: Reader, limit: Limit, *these: ColumnElement[bool]) -> dict[str, Total]:
    """SQLite has no exact decimals, so it only groups equal amounts."""
    alike = _c.key, _c.tool, _c.amount
    rows = await db.rows(select(*alike, func.count().label("count")).where(*these).group_by(*alike))
    tools = set(filter(limit.covers, {row["tool"] for row in rows}))
    amounts, counts = defaultdict[str, list[Decimal]](list), defaultdict[str, int](int)
    for row in rows:
        if row["tool"] in tools:
            amounts[row["key"]].append(EXACT.multiply(Decimal(row["amount"]), row["count"]))
            counts[row["key"]] += row["count"]
    return {key: Total(key=None, total=add_up(amounts[key]), count=counts[key]) for key in amounts}


async def total(db: Reader, agent: str, limit: Limit, digest: str) -> Total:
    return (await _total_after(db, agent, limit, digest, limit.start(now())))[0]


async def locked_total(tx: Transaction, agent: str, limit: Limit, digest: str) -> Total:
    """Hold `lock`. A total of many calls is kept for the next call."""
    start = limit.start(now())
    found, is_worth_keeping = await _total_after(tx, agent, limit, digest, start)
    if is_worth_keeping:
        await running_totals.put(tx, agent, limit, digest, found, start)
    return found


async def _total_after(db: Reader, agent: str, limit: Limit, digest: str, start: datetime | None) -> tuple[Total, bool]:
    """With whether keeping it would save the next call any work."""

    async def of(*when: ColumnElement[bool]) -> Total:
        these = _c.agent == agent, _c.measure == limit.measure, _c.key == digest
        return (await _added_up(db, limit, *these, *when)).get(digest, NOTHING)

    if (running := await running_totals.find(db, agent, limit, digest)) is None:
        found = await (of(_c.at > start) if start else of())
        return found, found.count >= running_totals.FROM_CALLS
    kept, since = running
    if start is None or since is None:
        return kept, False
    # The window has moved on, or back if the clock of another machine is ahead.
    between, sign = await of(_c.at > min(start, since), _c.at <= max(start, since)), -1 if start > since else 1
    moved = add_up([EXACT.fma(sign, between.total, kept.total)])
    return Total(key=None, total=moved, count=kept.count + sign * between.count), between.count > 0


async def latest(
    db: Reader, who: Identity, agent: str, limit: Limit, digest: str, most: int
) -> tuple[list[CountedCall], str | None]:
    """The last calls of one total, and its key if one of them that `who` may see still says it."""
    these = *_within(agent, limit), _c.key == digest
    tools = [row["tool"] for row in await db.rows(select(_c.tool).where(*these).distinct())]
    query = select(counted_calls).where(*these, _c.tool.in_(list(filter(limit.covers, tools))))
    rows = await db.rows(query.order_by(_c.at.desc()).limit(most))
    seen = select(_r.id, *_CALL).where(_r.id.in_([row["request"] for row in rows]), reviewed_by(who))
    known = {row["id"]: row for row in await db.rows(seen)}
    calls = []
    for row in rows:
        more = {**found["detail"], "id": found["id"]} if (found := known.get(row["request"])) else {"id": None}
        calls.append(CountedCall.model_validate({**more, **row}))
    return calls, next((limit.share_of(_proposed(row)).key for row in known.values()), None)


def _proposed(row: Any) -> ProposedCall:
    caller = requester_of(row["caller"], row["metadata"])
    return ProposedCall.model_validate({**row, **row["detail"], "caller": caller})


async def _in_force(db: Reader) -> dict[str, list[Limit]]:
    return {
        name: [Limit.model_validate(limit) for limit in agent.get("tools", {}).get("limits", [])]
        for name, agent in (await configs.agents(db)).items()
    }


async def catch_up(tx: Transaction) -> None:
    """Count the stored calls that the limits in force have not counted, as when a limit is new or has changed."""
    limited = {agent: limits for agent, limits in (await _in_force(tx)).items() if limits}
    tools = [row["tool"] for row in await tx.rows(select(actions.c.tool).distinct())] if limited else []
    for agent, limits in sorted(limited.items()):
        await lock(tx, agent)
        for limit in limits:
            await _catch_up(tx, agent, limit, list(filter(limit.covers, tools)))
    await running_totals.forget(tx)


async def _catch_up(tx: Transaction, agent: str, limit: Limit, tools: list[str]) -> None:
    counted = exists().where(_c.request == _r.id, _c.measure == limit.measure)
    query = select(_r.seq, _r.id, _r.finished_at, *_CALL).join(actions)
    query = query.where(_r.agent == agent, actions.c.tool.in_(tools), _MAY_HAVE_RUN, ~counted)
    if start := limit.start(now()):
        query = query.where(_r.finished_at > start)
    after = 0
    while rows := await tx.rows(query.where(_r.seq > after).order_by(_r.seq).limit(_AT_ONCE)):
        uncounted = [new for row in rows for new in _rows([limit], row["id"], _proposed(row), row["finished_at"])]
        await _insert(tx, uncounted)
        after = rows[-1]["seq"]


async def everything(db: Reader) -> list[dict[str, Any]]:
    return [dict(row) for row in await db.rows(select(counted_calls))]


async def keep(tx: Transaction, replaced: list[dict[str, Any]]) -> None:
    """After a restore, also count what the replaced database had counted, less what it had seen lapse."""
    await _insert(tx, replaced)
    await tx.run(delete(counted_calls).where(_c.request.in_(select(_r.id).join(actions).where(_NEVER_RAN))))


async def remove_old(tx: Transaction) -> None:
    """Those that have left every window. Hold the config.

    What a removed limit counted stays, in case it comes back, except for erased calls: nothing now needs their digests.
    """
    erased = exists().where(spent_ids.c.id == _c.request, spent_ids.c.why == "erased")
    thinned = []
    for agent, limits in sorted((await _in_force(tx)).items()):
        measures = {limit.measure for limit in limits}
        await tx.run(delete(counted_calls).where(_c.agent == agent, _c.measure.not_in(measures), erased))
        for measure in measures:
            starts = [limit.start(now()) for limit in limits if limit.measure == measure]
            if all(starts):
                old = _c.agent == agent, _c.measure == measure, _c.at <= min(filter(None, starts))
                thinned += [(agent, measure)] if await tx.run(delete(counted_calls).where(*old)) else []
    for agent, measure in thinned:  # Only now, so that no call waits while rows are deleted.
        await lock(tx, agent)
        await running_totals.forget(tx, agent=agent, measure=measure)

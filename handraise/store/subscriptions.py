"""Named subscriptions' rows. Change one's events only while holding it with `get(..., lock=True)`."""

import secrets
from datetime import timedelta

from sqlalchemy import ColumnElement, Select, Text, cast, delete, exists, func, insert, select, true, update

from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict, NotFound
from handraise.core.subscriptions import Interest, SubscriptionState, Taken, Taking, pause_after
from handraise.store import events as log
from handraise.store.accounts.visibility import Agents, about_agents, events_seen_by, sees_subscription
from handraise.store.maintenance import removals
from handraise.store.paging import equal_if_given
from handraise.store.tables.requests import events, requests
from handraise.store.tables.subscriptions import subscription_events, subscriptions
from handraise.store.transaction import Reader, Transaction, now

_s, _e = subscriptions.c, subscription_events.c
_LOG = events.outerjoin(requests, requests.c.id == events.c.request)
_OPEN = subscription_events.join(_LOG, events.c.id == _e.event)
_CONVERSATION = func.coalesce(requests.c.conversation, events.c.request, cast(events.c.id, Text))
_AT_ONCE = 200


def missing(name: str) -> NotFound:
    return NotFound(f"There is no subscription {name!r}.")


async def find(db: Reader, who: Identity, name: str, *, lock: bool = False) -> SubscriptionState | None:
    query = select(subscriptions).filter_by(owner=who.name, role=who.role, name=name)
    row = await db.row(query.with_for_update() if lock else query)
    return None if row is None else SubscriptionState.model_validate(row)


async def get(db: Reader, who: Identity, name: str, *, lock: bool = False) -> SubscriptionState:
    found = await find(db, who, name, lock=lock)
    if found is None or not sees_subscription(who, found):
        raise missing(name)
    return found


async def every(db: Reader, *, owner: str | None = None) -> list[SubscriptionState]:
    query = select(subscriptions).where(equal_if_given(_s.owner, owner)).order_by(_s.id)
    return [SubscriptionState.model_validate(row) for row in await db.rows(query)]


async def add(tx: Transaction, who: Identity, name: str, interest: Interest, position: int) -> None:
    owned = {"owner": who.name, "role": who.role, "name": name}
    await tx.run(
        insert(subscriptions), **owned, **interest.model_dump(), position=position, created_at=now(), seen_at=now()
    )


async def remove(tx: Transaction, id: int) -> None:
    await removals.remove(tx, subscriptions, id)


def _later(of: SubscriptionState, who: Identity, agents: Agents, position: int) -> Select[tuple[int]]:
    return (
        select(events.c.id)
        .select_from(_LOG)
        .where(events.c.id > position, events.c.type.in_(of.types), events_seen_by(who, agents))
        .where(about_agents(of.agents), requests.c.held == true() if of.held else true())
    )


async def measured(db: Reader, of: SubscriptionState, who: Identity, agents: Agents) -> SubscriptionState:
    """With how far behind it is, in the events that `who` sees."""
    failed = (_e.attempts > 1) | ((_e.attempts == 1) & (_e.key.is_(None) | (_e.due <= now())))
    figures = select(
        func.count().label("all"), func.count().filter(failed).label("failed"), func.min(_e.event).label("first")
    )
    [row] = await db.rows(figures.select_from(_OPEN).where(_e.subscription == of.id))
    unfinished, failing, first = row["all"], row["failed"], row["first"]
    later = await db.value(select(func.count()).select_from(_later(of, who, agents, of.position).subquery()))
    position = of.position if first is None else first - 1
    return of.model_copy(update={"waiting": unfinished + later, "failing": failing, "position": position})


def _ready(of: SubscriptionState) -> Select[tuple[int]]:
    """The oldest event that is due in each conversation that no replica is at work on."""
    at, first = now(), func.min(_e.event).label("event")
    mine = select().select_from(_OPEN).where(_e.subscription == of.id)
    busy = mine.add_columns(_CONVERSATION).where(_e.key.is_not(None), _e.due > at).correlate(None)
    free = mine.add_columns(first).where(_e.due <= at, _CONVERSATION.not_in(busy))
    return free.group_by(_CONVERSATION).order_by(first)


async def has_work(db: Reader, of: SubscriptionState, who: Identity, agents: Agents, *, after: int) -> bool:
    """Whether `take` may have something. No event up to `after` is looked at again."""
    later = _later(of, who, agents, max(after, of.position))
    return bool(await db.value(later.limit(1)) or await db.value(_ready(of).limit(1)))


async def has_unfinished(db: Reader, of: SubscriptionState) -> bool:
    return bool(await db.value(select(_e.event).where(_e.subscription == of.id).limit(1)))


async def take(tx: Transaction, of: SubscriptionState, who: Identity, agents: Agents, terms: Taking) -> list[Taken]:
    await tx.run(delete(subscription_events).where(_e.subscription == of.id, ~exists().where(events.c.id == _e.event)))
    position, ready = of.position, await tx.rows(_ready(of).limit(terms.limit))
    if len(ready) < terms.limit:
        position = await _read_on(tx, of, who, agents)
        ready = await tx.rows(_ready(of).limit(terms.limit))
    await tx.run(update(subscriptions).where(_s.id == of.id).values(position=position, seen_at=now()))
    taken = []
    for id in (row["event"] for row in ready):
        this = _e.subscription == of.id, _e.event == id
        # Read as `who` again, since a reviewer may have left a group in the meantime.
        found, _ = await log.after(tx, who, id - 1, agents=agents, limit=1)
        if not found or found[0].id != id:
            await tx.run(delete(subscription_events).where(*this))
            continue
        key, due = secrets.token_urlsafe(16), now() + timedelta(seconds=terms.lease)
        lent = update(subscription_events).where(*this).values(attempts=_e.attempts + 1, key=key, due=due)
        attempt = await tx.value(lent.values(lease=terms.lease).returning(_e.attempts))
        taken.append(Taken(event=found[0], key=key, attempt=attempt))
    return taken


async def _read_on(tx: Transaction, of: SubscriptionState, who: Identity, agents: Agents) -> int:
    """Note the subscription's next events as unfinished, and return its new position."""
    end = await log.last_id(tx)
    query = _later(of, who, agents, of.position).where(events.c.id <= end).order_by(events.c.id).limit(_AT_ONCE)
    ids: list[int] = [row["id"] for row in await tx.rows(query)]
    if ids:
        rows = [{"subscription": of.id, "event": id, "attempts": 0, "due": now()} for id in ids]
        await tx.connection.execute(insert(subscription_events), rows)
    return ids[-1] if len(ids) == _AT_ONCE else max(end, of.position)


def _held_with(of: SubscriptionState, key: str) -> ColumnElement[bool]:
    return (_e.subscription == of.id) & (_e.key == key)


async def finish(tx: Transaction, of: SubscriptionState, key: str) -> None:
    await tx.run(delete(subscription_events).where(_held_with(of, key)))


async def renew(tx: Transaction, of: SubscriptionState, key: str) -> None:
    if (lease := await tx.value(select(_e.lease).where(_held_with(of, key)))) is None:
        raise Conflict("This key holds no event. The event is done, or has been handed out again.")
    await tx.run(update(subscription_events).where(_held_with(of, key)).values(due=now() + timedelta(seconds=lease)))


async def give_back(tx: Transaction, of: SubscriptionState, key: str) -> None:
    if attempts := await tx.value(select(_e.attempts).where(_held_with(of, key))):
        later = now() + pause_after(attempts)
        await tx.run(update(subscription_events).where(_held_with(of, key)).values(key=None, lease=None, due=later))

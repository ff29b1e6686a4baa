"""Reading the log. `Transaction.emit` writes it."""

from collections.abc import Sequence

from sqlalchemy import RowMapping, case, func, select

from handraise.core.accounts.identity import Identity
from handraise.core.event import Event
from handraise.store.accounts.visibility import Agents, events_seen_by
from handraise.store.learning.spot_checks import HIDES_SCORE
from handraise.store.paging import equal_if_given
from handraise.store.tables.requests import events, requests
from handraise.store.transaction import Reader

_OF_REQUEST = ("kind", "caller", "conversation", "metadata", "policy_version")
_JOINED = select(events, requests.c.agent.label("held_by"), *(requests.c[name] for name in _OF_REQUEST)).outerjoin(
    requests, requests.c.id == events.c.request
)
_FOR_READERS = _JOINED.add_columns(case((events.c.type == "review.requested", HIDES_SCORE)).label("score_hidden"))


def _event(row: RowMapping) -> Event:
    event = {**row, "metadata": row["metadata"] or {}}
    # A request that was carried over to another agent has that one's name and version. An example's number is
    # only true with the name that it had then.
    if row["held_by"] and not row["type"].startswith("example."):
        event["agent"] = row["held_by"]
        if row["type"] == "request.done":
            event["data"] = row["data"] | {"policy_version": row["policy_version"]}
    if row.get("score_hidden"):
        event["data"] = row["data"] | {"score": None, "reason": ""}
    return Event.model_validate(event)


async def last_id(db: Reader) -> int:
    return int(await db.value(select(func.max(events.c.id))) or 0)


async def find(db: Reader, id: int) -> Event | None:
    row = await db.row(_JOINED.where(events.c.id == id))
    return None if row is None else _event(row)


async def after(
    db: Reader,
    who: Identity,
    position: int,
    *,
    agents: Agents | None = None,
    types: Sequence[str] = (),
    request: str | None = None,
    limit: int = 200,
) -> tuple[list[Event], int]:
    """The next events that `who` may see, and the position to go on from. A reviewer needs the config's `agents`."""
    end = await last_id(db)
    query = _FOR_READERS.where(events.c.id > position, events.c.id <= end, events_seen_by(who, agents or {}))
    if types:
        query = query.where(events.c.type.in_(types))
    query = query.where(equal_if_given(events.c.request, request))
    found = [_event(row) for row in await db.rows(query.order_by(events.c.id).limit(limit))]
    shown = [event.for_caller() for event in found] if who.role == "caller" else found
    return shown, found[-1].id if len(found) == limit else max(end, position)

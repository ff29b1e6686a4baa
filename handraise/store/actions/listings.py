"""Looking up how a tool was described in its caller's earlier calls."""

from sqlalchemy import select

from handraise.core.actions.action import Call
from handraise.core.actions.assessment import Seen
from handraise.core.stored import unchecked
from handraise.store.actions.grants import in_force
from handraise.store.requests import RequestRow
from handraise.store.tables.actions import actions, grants
from handraise.store.tables.requests import requests
from handraise.store.transaction import Reader

_CANDIDATES = 10
"""Calls to look at, since several servers may have a tool of one name."""
_RECENT = 2000
"""Requests to look through where nobody has decided on the tool, so that this costs the same in a full store."""


async def granted(db: Reader, request: RequestRow, tool: str) -> list[tuple[str, Seen]]:
    """The caller's grants in force for a tool, in any conversation."""
    query = select(grants.c.id, grants.c.seen).where(
        grants.c.agent == request.agent, grants.c.caller == request.caller, grants.c.tool == tool, in_force()
    )
    return [(row["id"], Seen.model_validate(row["seen"])) for row in await db.rows(query)]


async def earlier_calls(db: Reader, request: RequestRow, tool: str) -> list[Call]:
    """The last calls that a person decided, or else the last calls of all. Newest first."""
    alike = (requests.c.agent == request.agent, requests.c.caller == request.caller, actions.c.tool == tool)
    calls = select(requests.c.body).join(actions).where(*alike, requests.c.id != request.id).limit(_CANDIDATES)
    decided = calls.where(actions.c.decided_at.is_not(None)).order_by(actions.c.decided_at.desc())
    newest = select(requests.c.seq).where(requests.c.id == request.id).correlate(None).scalar_subquery()
    recent = calls.where(requests.c.seq > newest - _RECENT).order_by(requests.c.seq.desc())
    return [unchecked(Call, row["body"]) for row in await db.rows(decided) or await db.rows(recent)]

"""Grants' rows."""

from sqlalchemy import ColumnElement, RowMapping, and_, false, insert, or_, select, update

from handraise.core.accounts.identity import Identity
from handraise.core.actions.action import ActionDetail
from handraise.core.actions.assessment import Seen
from handraise.core.actions.grants import Grant
from handraise.core.actions.money import money_in
from handraise.core.errors import NotFound
from handraise.core.page import Page
from handraise.core.text import excerpt
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.paging import equal_if_given, page_by
from handraise.store.requests import RequestRow
from handraise.store.tables.actions import grants
from handraise.store.tables.requests import requests
from handraise.store.transaction import Reader, Transaction, now


def in_force() -> ColumnElement[bool]:
    return and_(grants.c.revoked == false(), or_(grants.c.expires_at.is_(None), grants.c.expires_at > now()))


_WITH_CALL = select(grants, requests.c.detail).join(requests)


def _grant(row: RowMapping) -> Grant:
    """The call that a grant was given with has the amounts that its person saw, and any cap that they chose."""
    seen, call = Seen.model_validate(row["seen"]), ActionDetail.model_validate(row["detail"])
    money = money_in(row["tool"], call.arguments, seen.tier, seen.kind)
    reach = {"cap": money.amounts | (call.cap or {}), "exact": money.exact} if money else {}
    return Grant.model_validate({**row, **reach})


async def add(tx: Transaction, grant: Grant) -> None:
    await tx.run(insert(grants), **grant.model_dump(exclude={"cap"}))


async def for_call(db: Reader, request: RequestRow, tool: str, project: str | None) -> list[Grant]:
    query = _WITH_CALL.where(
        grants.c.agent == request.agent,
        grants.c.caller == request.caller,
        grants.c.tool == tool,
        or_(grants.c.conversation == (request.conversation or ""), grants.c.project == (project or "")),
        in_force(),
    )
    return [_grant(row) for row in await db.rows(query.order_by(grants.c.seq))]


def missing(id: str) -> NotFound:
    return NotFound(f"There is no grant {excerpt(id)!r}. It may have expired or been revoked.")


async def stands(db: Reader, id: str) -> bool:
    return await db.value(select(grants.c.id).where(grants.c.id == id, in_force())) is not None


async def revoke(tx: Transaction, id: str) -> bool:
    return await tx.run(update(grants).where(grants.c.id == id, in_force()).values(revoked=True)) == 1


async def live(db: Reader, who: Identity, *, agent: str | None, cursor: str | None, limit: int) -> Page[Grant]:
    """Newest first."""
    query = _WITH_CALL.where(in_force(), reviewed_by(who), equal_if_given(grants.c.agent, agent))
    return await page_by(db, query, grants.c.seq, _grant, cursor, limit)

"""Actions' own rows, and the rejections that stand. Change one only while holding its request's lock."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, and_, bindparam, insert, or_, select, update

from handraise.core.accounts.identity import Identity
from handraise.core.actions.action import ActionDetail
from handraise.core.actions.grants import Rejection
from handraise.core.errors import NotFound
from handraise.core.page import Page
from handraise.core.text import excerpt
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.paging import equal_if_given, page_by
from handraise.store.requests import RequestRow
from handraise.store.tables.actions import actions
from handraise.store.tables.requests import requests, reviews
from handraise.store.transaction import Reader, Transaction, one_row

_ADD = one_row(insert(actions))
_UPDATE = one_row(update(actions).where(actions.c.id == bindparam("this")))
_STANDING = (
    select(requests, actions.c.rejected_edit, reviews.c.detail.label("reviewed"))
    .select_from(requests.join(actions).outerjoin(reviews, reviews.c.id == requests.c.id))
    .where(actions.c.rejected.is_not(None))
)


async def add(tx: Transaction, id: str, tool: str) -> None:
    await tx.run(_ADD, id=id, tool=tool)


async def change(tx: Transaction, id: str, **values: Any) -> None:
    await tx.run(_UPDATE, this=id, **values)


async def claim_of(db: Reader, id: str) -> tuple[str | None, float | None]:
    """The key and the lease that an action was claimed with."""
    row = await db.row(select(actions.c.key, actions.c.lease).where(actions.c.id == id))
    return (row["key"], row["lease"]) if row else (None, None)


async def overdue(db: Reader, at: datetime) -> list[str]:
    return [row["id"] for row in await db.rows(select(actions.c.id).where(actions.c.due <= at))]


def _rejection(row: RowMapping) -> Rejection:
    detail = ActionDetail.model_validate(row["detail"])
    said = {"reason": detail.reason or "", "rejected_by": detail.decided_by, "rejected_at": row["finished_at"]}
    edit = row["reviewed"]["arguments"] if row["rejected_edit"] else None
    return Rejection.model_validate({**row, **dict(detail), **said, "edited_arguments": edit})


def missing(id: str) -> NotFound:
    return NotFound(f"There is no standing rejection {excerpt(id)!r}. It may have been lifted.")


async def stands(db: Reader, id: str) -> bool:
    return await db.value(select(actions.c.rejected).where(actions.c.id == id)) is not None


def _beside(request: RequestRow) -> ColumnElement[bool]:
    """A rejection stands for one agent, caller and conversation."""
    return and_(*(requests.c[key] == getattr(request, key) for key in ("conversation", "agent", "caller")))


async def rejection_of(db: Reader, request: RequestRow, fingerprint: str) -> Rejection | None:
    rejected = or_(actions.c.rejected == fingerprint, actions.c.rejected_edit == fingerprint)
    row = await db.row(_STANDING.where(rejected, _beside(request)).limit(1))
    return None if row is None else _rejection(row)


async def lift(tx: Transaction, request: RequestRow) -> bool:
    """Lift this request's rejection, and those of the same call, which may have been waiting beside it."""
    both = actions.c.rejected, actions.c.rejected_edit
    row = await tx.row(select(*both).where(actions.c.id == request.id, actions.c.rejected.is_not(None)))
    if row is None:
        return False
    alike = select(requests.c.id).where(_beside(request))
    fingerprints = [each for each in row.values() if each]
    for column in both:
        await tx.run(update(actions).where(column.in_(fingerprints), actions.c.id.in_(alike)).values({column: None}))
    return True


async def rejections(
    db: Reader, who: Identity, *, agent: str | None, cursor: str | None, limit: int
) -> Page[Rejection]:
    """Newest first."""
    query = _STANDING.where(reviewed_by(who), equal_if_given(requests.c.agent, agent))
    return await page_by(db, query, requests.c.seq, _rejection, cursor, limit)

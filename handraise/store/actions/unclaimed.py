"""The approvals that no caller has claimed."""

from sqlalchemy import RowMapping, or_, select

from handraise.core.accounts.identity import Identity
from handraise.core.actions.action import ActionDetail
from handraise.core.actions.unclaimed import LISTED_FOR, Unclaimed
from handraise.core.page import Page
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.paging import equal_if_given, page_by
from handraise.store.tables.actions import actions
from handraise.store.tables.requests import requests
from handraise.store.transaction import Reader, now


def _unclaimed(row: RowMapping) -> Unclaimed:
    detail = ActionDetail.model_validate(row["detail"]).as_of(now())
    said = {"approved_by": detail.decided_by, "approved_at": row["finished_at"]}
    return Unclaimed.model_validate({**row, **dict(detail), **said})


async def listed(db: Reader, who: Identity, *, agent: str | None, cursor: str | None, limit: int) -> Page[Unclaimed]:
    """Newest first."""
    recent = select(actions.c.id).where(or_(actions.c.due.is_not(None), actions.c.decided_at > now() - LISTED_FOR))
    query = select(requests).where(
        requests.c.id.in_(recent),
        requests.c.outcome.in_(("approved", "overridden")),
        requests.c.detail["run"].as_string().in_(("unclaimed", "lapsed")),
        reviewed_by(who),
        equal_if_given(requests.c.agent, agent),
    )
    return await page_by(db, query, requests.c.seq, _unclaimed, cursor, limit)

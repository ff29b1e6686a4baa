"""Reviews' rows. Change one only while holding its request's lock."""

from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    ColumnElement,
    RowMapping,
    and_,
    bindparam,
    delete,
    desc,
    func,
    insert,
    or_,
    select,
    tuple_,
    update,
)

from handraise.core.accounts.identity import Identity, requester_of
from handraise.core.actions.action import ActionReview
from handraise.core.actions.money import money_in
from handraise.core.detail import Detail
from handraise.core.drafting.prompt import Context
from handraise.core.errors import NotFound
from handraise.core.insights import QueueCount
from handraise.core.kinds import KINDS, AnyReview, any_review
from handraise.core.page import Page
from handraise.core.request import Kind
from handraise.core.reviews import Cause, Choice, Hold, ReviewState
from handraise.core.stored import unchecked
from handraise.core.text import excerpt
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.learning.spot_checks import HIDES_SCORE
from handraise.store.paging import equal_if_given, page, position
from handraise.store.tables.columns import stored
from handraise.store.tables.requests import requests, reviews
from handraise.store.transaction import Reader, Transaction, now

_NEVER = timedelta(days=36500)
_REASON_HIDDEN = "The judge's opinion is hidden until the spot check of this draft is decided."


class ReviewRow(Hold):
    id: str
    state: ReviewState
    version: int
    opened_at: datetime
    deadline: datetime | None = None
    remind_at: datetime | None = None
    escalate_at: datetime | None = None
    escalate_to: str | None = None
    settled_at: datetime | None = None
    decided_by: str | None = None
    decision: Choice | None = None
    reasoning: str | None = None
    answer: str | None = None
    detail: Detail


def _urgency(due: datetime) -> int:
    return int(due.timestamp() * 1_000_000)


def is_open() -> ColumnElement[bool]:
    """One past its deadline is not open, even before a worker has closed it."""
    return and_(reviews.c.state == "open", or_(reviews.c.deadline.is_(None), reviews.c.deadline > now()))


async def find(db: Reader, id: str) -> ReviewRow | None:
    row = await db.row(select(reviews, requests.c.kind).join(requests).where(reviews.c.id == id))
    if row is None:
        return None
    return ReviewRow.model_validate({**row, "detail": KINDS[row["kind"]].review_detail.model_validate(row["detail"])})


async def put(tx: Transaction, review: ReviewRow) -> None:
    """Insert a review, in place of the request's earlier one if that was retried."""
    if review.version > 1:
        await tx.run(delete(reviews).where(reviews.c.id == review.id))
    urgency = _urgency(review.deadline or review.opened_at + _NEVER)
    await tx.run(
        insert(reviews), urgency=urgency, **review.model_dump(exclude={"detail"}), detail=review.detail.stored()
    )


async def change(tx: Transaction, review: ReviewRow, **values: Any) -> ReviewRow:
    await tx.run(update(reviews).where(reviews.c.id == bindparam("this")), this=review.id, **stored(values))
    return review.model_copy(update=values)


async def settle(tx: Transaction, id: str, state: ReviewState, **values: Any) -> bool:
    """The one conditional update that a decision, a cancel and the timer all try. True for the one that wins."""
    still_open = update(reviews).where(reviews.c.id == id, reviews.c.state == "open")
    return await tx.run(still_open.values({"state": state, "settled_at": now()} | values)) == 1


_OF_REQUEST = ("kind", "agent", "caller", "query", "conversation", "metadata", "policy_version", "trial", "body")
_JOINED = select(
    reviews, *(requests.c[name] for name in (*_OF_REQUEST, "group", "escalated_to")), HIDES_SCORE.label("score_hidden")
).join_from(reviews, requests)


def _shown(row: RowMapping) -> AnyReview:
    context = row["body"].get("context")
    more = {
        "context": context and unchecked(Context, context),
        "requester": requester_of(row["caller"], row["metadata"]),
    }
    review = any_review.validate_python({**row, **more, **row["detail"]})
    if row["score_hidden"]:
        reason = review.reason if review.cause == "feedback" else _REASON_HIDDEN
        return review.model_copy(update={"verdict": None, "reason": reason, "against": []})
    if isinstance(review, ActionReview) and review.always and review.cap is None:
        money = money_in(review.tool, review.arguments, review.risk.tier, review.risk.kind)
        return review.model_copy(update={"cap": money and money.amounts})
    return review


def missing(id: str) -> NotFound:
    return NotFound(f"There is no review {excerpt(id)!r}.")


async def show(db: Reader, id: str, who: Identity) -> AnyReview:
    row = await db.row(_JOINED.where(reviews.c.id == id, reviewed_by(who)))
    if row is None:
        raise missing(id)
    return _shown(row)


async def queue(
    db: Reader,
    who: Identity,
    *,
    state: ReviewState = "open",
    agent: str | None = None,
    kind: Kind | None = None,
    cause: Cause | None = None,
    cursor: str | None = None,
    limit: int = 50,
) -> Page[AnyReview]:
    """Most urgent first, but expired ones latest first. One past its deadline is not open, even before it is closed."""
    query = _JOINED.where(reviews.c.state == state, reviewed_by(who))
    if state == "open":
        query = query.where(reviews.c.urgency > _urgency(now()))
    for column, value in ((requests.c.agent, agent), (requests.c.kind, kind), (reviews.c.cause, cause)):
        query = query.where(equal_if_given(column, value))
    key = reviews.c.urgency, reviews.c.id
    latest_first = state == "expired"
    if cursor is not None:
        query = query.where(tuple_(*key) < position(cursor) if latest_first else tuple_(*key) > position(cursor))
    rows = await db.rows(query.order_by(*(map(desc, key) if latest_first else key)).limit(limit + 1))
    return page(rows, limit, _shown, lambda row: f"{row['urgency']}.{row['id']}")


async def overdue(db: Reader, at: datetime) -> list[str]:
    """Reviews that were not closed, escalated or reminded about when that was due."""
    due = or_(reviews.c.deadline <= at, reviews.c.escalate_at <= at, reviews.c.remind_at <= at)
    return [row["id"] for row in await db.rows(select(reviews.c.id).where(reviews.c.state == "open", due))]


async def count_open(db: Reader, who: Identity) -> list[QueueCount]:
    by = requests.c.agent, requests.c.kind, reviews.c.cause
    query = select(*by, func.count().label("count")).join_from(reviews, requests).group_by(*by).order_by(*by)
    rows = await db.rows(query.where(reviews.c.state == "open", reviews.c.urgency > _urgency(now()), reviewed_by(who)))
    return [QueueCount.model_validate(row) for row in rows]

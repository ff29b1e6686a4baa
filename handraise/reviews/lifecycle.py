"""The life of a review, whatever its request's kind: opened, then decided, expired, cancelled or retried."""

from typing import Any

from handraise.core.accounts.identity import Identity
from handraise.core.agent import ReviewSettings
from handraise.core.detail import Detail
from handraise.core.errors import Conflict, Forbidden, Invalid
from handraise.core.fields import parse_duration
from handraise.core.request import Result
from handraise.core.reviews import FAILURES, Decision, Hold, Review
from handraise.runtime.backend import Backend
from handraise.store import requests, reviews
from handraise.store.requests import RequestRow
from handraise.store.reviews import ReviewRow
from handraise.store.transaction import Transaction, now


def settings_of(backend: Backend, agent: str) -> ReviewSettings:
    """A request may outlive its agent's place in the config."""
    found = backend.config.agents.get(agent)
    return found.review if found else ReviewSettings()


async def open_review(
    tx: Transaction, request: RequestRow, hold: Hold, settings: ReviewSettings, detail: Detail
) -> RequestRow:
    """Hold a locked request for a person, unless it is held or done already."""
    if request.status != "running":
        return request
    earlier = await reviews.find(tx, request.id) if request.held else None
    opened, timeout = now(), parse_duration(settings.timeout)
    deadline = opened + timeout if timeout else None
    notice = parse_duration(settings.remind_before) if settings.remind_before else timeout
    if timeout and notice and notice >= timeout:  # None is set, or a call has shortened the wait to within it.
        notice = timeout / 10
    patience = parse_duration(settings.escalate_after or "never")
    review = ReviewRow(
        **vars(hold),
        id=request.id,
        state="open",
        version=earlier.version + 1 if earlier else 1,
        opened_at=opened,
        deadline=deadline,
        remind_at=deadline - notice if deadline and notice else None,
        escalate_at=opened + patience if patience else None,
        escalate_to=settings.escalate_to,
        detail=detail,
    )
    await reviews.put(tx, review)
    score = hold.verdict.score if hold.verdict else None
    facts: dict[str, Any] = {"query": request.query, "draft": hold.draft, "score": score, "group": request.group}
    requests.emit(tx, request, "review.requested", cause=hold.cause, reason=hold.reason, deadline=deadline, **facts)
    words = request.words_with(hold.draft)
    return await requests.change(tx, request, status="waiting", held=True, score=score, words=words)


async def ring_alarms(tx: Transaction, request: RequestRow, review: ReviewRow) -> tuple[RequestRow, ReviewRow]:
    """Expire, escalate or remind about a locked request's review, as far as each is due."""
    at = now()
    if review.state != "open":
        return request, review
    if review.deadline and review.deadline <= at and await reviews.settle(tx, review.id, "expired"):
        requests.emit(tx, request, "review.expired")
        review = review.model_copy(update={"state": "expired"})
        return await requests.finish(tx, request, request.refused("expired")), review
    if review.escalate_at and review.escalate_at <= at:
        request = await requests.change(tx, request, escalated_to=review.escalate_to)
        review = await reviews.change(tx, review, escalate_at=None)
        requests.emit(tx, request, "review.escalated", group=review.escalate_to, deadline=review.deadline)
    if review.remind_at and review.remind_at <= at:
        review = await reviews.change(tx, review, remind_at=None)
        requests.emit(tx, request, "review.due_soon", deadline=review.deadline)
    return request, review


async def take(tx: Transaction, id: str, who: Identity) -> tuple[RequestRow, ReviewRow]:
    """Lock a review that `who` may act on now, or say why not."""
    request = await requests.lock(tx, id, who)
    review = await reviews.find(tx, id)
    if review is None or not request.is_reviewed_by(who):
        raise reviews.missing(id)
    refuse_own(request, who)
    if review.state == "decided":
        said = {"approve": "approved", "override": "edited", "reject": "rejected"}[review.decision or "approve"]
        if said == "edited" and getattr(review.detail, "edited_by", None) not in (None, review.decided_by):
            said = "approved an edit of"
        raise Conflict(f"{review.decided_by} already {said} this.", state="decided", decided_by=review.decided_by)
    if review.state != "open":
        raise Conflict(f"This review is no longer open: it was {review.state}.", state=review.state)
    if review.deadline and review.deadline <= now():
        raise Conflict(f"This review expired at {review.deadline:%Y-%m-%d %H:%M:%S} UTC.", state="expired")
    return request, review


def refuse_own(request: RequestRow, who: Identity) -> None:
    if who.is_named(request.requester):
        raise Forbidden(f"{who.name} made this request, so someone else must decide it.")


def refuse_stale(review: Review | ReviewRow, seen: int | None) -> None:
    """A decision covers the version that its person saw. One that names none is about the request as it first stood."""
    if seen is None and review.version != 1:
        message = "This review has changed since it opened. Look again, and decide with the `version` that you see."
    elif seen not in (None, review.version):
        message = "This review has changed since you opened it. Look again."
    else:
        return
    raise Conflict(message, state=review.state, version=review.version)


async def conclude(
    backend: Backend,
    tx: Transaction,
    request: RequestRow,
    who: Identity,
    decision: Decision,
    result: Result,
    data: dict[str, Any] | None = None,
    **values: Any,
) -> RequestRow:
    """Apply a valid decision to a review from `take`, with `data` added to the event and `values` to the request.

    The request ends in the same transaction, so its caller has the result even while no worker is up.
    """
    said = {"decision": decision.decision, "reasoning": decision.reasoning, "answer": decision.answer}
    await reviews.settle(tx, request.id, "decided", decided_by=who.name, **said)
    requests.emit(tx, request, "decision.recorded", actor=who.name, **said, **data or {})
    return await wake(backend, tx, await requests.finish(tx, request, result, actor=who.name, **values))


async def wake(backend: Backend, tx: Transaction, request: RequestRow) -> RequestRow:
    """Have a locked request's workflow read the store after this transaction, even across a crash."""
    tx.afterwards.append(lambda: backend.engine.wake(request.id))
    return await requests.change(tx, request, wake=True)


async def close(tx: Transaction, request: RequestRow, *, actor: str | None, reason: str) -> RequestRow:
    """End a locked request as cancelled, with its review. One whose deadline has passed has expired instead."""
    if request.status == "waiting" and (review := await reviews.find(tx, request.id)):
        if review.deadline and review.deadline <= now():
            return (await ring_alarms(tx, request, review))[0]
        await reviews.settle(tx, request.id, "cancelled")
    return await requests.finish(tx, request, request.refused("cancelled"), actor=actor, data={"reason": reason})


async def cancel(backend: Backend, id: str, who: Identity) -> RequestRow:
    async with backend.store.write() as tx:
        request = await requests.lock(tx, id, who)
        if who.name != request.caller and who.role != "admin":
            raise Forbidden("Only its caller or an admin can cancel a request. A reviewer can reject it.")
        if request.outcome == "cancelled":
            return request
        return await wake(backend, tx, await close(tx, request, actor=who.name, reason=f"{who.name} cancelled it."))


async def retry(backend: Backend, id: str, who: Identity) -> RequestRow:
    """Send a request whose model or judge failed through its remaining steps again."""
    async with backend.store.write() as tx:
        request, review = await take(tx, id, who)
        if review.cause not in FAILURES:
            raise Invalid("Only a review that a failed model or judge caused can be retried.")
        await reviews.settle(tx, id, "retried")
        requests.emit(tx, request, "review.retried", actor=who.name)
        return await wake(backend, tx, await requests.change(tx, request, status="running"))

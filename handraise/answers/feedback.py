"""Putting a released answer before a reviewer. The request itself has ended, and nothing about it changes."""

from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict, Invalid
from handraise.core.feedback import MAX_NOTES, Feedback, FeedbackNote
from handraise.core.kinds import DRAFTED
from handraise.core.request import Question
from handraise.core.reviews import AnswerReviewDetail, Decision, FeedbackState
from handraise.drafting.inputs import context_of
from handraise.learning import examples, teaching
from handraise.runtime.backend import Backend
from handraise.store import requests, reviews, steps
from handraise.store.learning import counters, labels
from handraise.store.requests import RequestRow
from handraise.store.reviews import ReviewRow
from handraise.store.transaction import Transaction, now

_REASON = "This answer has already gone out. Your decision teaches the agent, and sends nothing to the caller."


async def receive(backend: Backend, id: str, who: Identity, feedback: Feedback) -> FeedbackState:
    """An answer gets one review, however much feedback it gets. The same feedback twice is kept once."""
    async with backend.store.write() as tx:
        request = await requests.lock(tx, id, who)
        _refuse_unreleased(request)
        review = await reviews.find(tx, id)
        if review is None or review.cause != "feedback":
            review = await _open(tx, request, earlier=review)
        notes = AnswerReviewDetail.of(review).feedback
        if not any((note.by, note.reason) == (who.name, feedback.reason) for note in notes):
            if len(notes) >= MAX_NOTES:
                raise Conflict(f"This answer has had feedback {MAX_NOTES} times, which is the limit.")
            note = FeedbackNote(by=who.name, at=now(), reason=feedback.reason)
            await reviews.change(tx, review, detail=review.detail.changed(feedback=[*notes, note]))
            requests.emit(tx, request, "feedback.received", actor=who.name, reason=note.reason, group=request.group)
        return FeedbackState(id=id, state="decided" if review.decision else "open", decision=review.decision)


def _refuse_unreleased(request: RequestRow) -> None:
    if request.kind not in DRAFTED:
        raise Invalid(f"Only answers and checks take feedback. This request is of the kind `{request.kind}`.")
    if Question.of(request).dry_run:
        raise Conflict("This was a dry run, which opens no review.")
    if request.outcome != "released":
        how = f"it ended as `{request.outcome}`" if request.outcome else "it has not ended"
        raise Conflict(f"Feedback is for an answer that was released without a person, and {how}.")


async def _open(tx: Transaction, request: RequestRow, *, earlier: ReviewRow | None) -> ReviewRow:
    """With no deadline, since nobody waits for it. An `earlier` review is one that was retried."""
    verdicts = [step.verdict for step in await steps.of_request(tx, request.id) if step.verdict]
    review = ReviewRow(
        id=request.id,
        cause="feedback",
        reason=_REASON,
        draft=request.answer,
        verdict=verdicts[-1] if verdicts else None,
        state="open",
        version=earlier.version + 1 if earlier else 1,
        opened_at=now(),
        detail=AnswerReviewDetail(context=await context_of(tx, request))
        if request.detail.actions
        else AnswerReviewDetail(),
    )
    await reviews.put(tx, review)
    return review


async def decide(
    backend: Backend, tx: Transaction, request: RequestRow, review: ReviewRow, who: Identity, decision: Decision
) -> None:
    """Apply a valid decision. `approve` finds that the answer was right after all."""
    said = {"decision": decision.decision, "reasoning": decision.reasoning, "answer": decision.answer}
    await reviews.settle(tx, request.id, "decided", decided_by=who.name, **said)
    requests.emit(tx, request, "feedback.decided", actor=who.name, **said)
    # A spot check that has left the pool may have taught from this answer. This decision takes its place.
    await counters.lock(tx, request.agent)
    await labels.remove_decision(tx, request.agent, request.id)
    if decision.decision != "approve":
        await examples.withdraw_approval(tx, request, who)
    await teaching.learn_from(backend, tx, request, review.draft, who, decision)

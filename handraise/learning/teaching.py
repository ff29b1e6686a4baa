"""From a person's decision on a draft to what it teaches: now, once it leaves the pool, or not at all."""

import re
from typing import TypeVar

from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict, Invalid
from handraise.core.kinds import DRAFTED
from handraise.core.learning.example import Example, Intent, NewExample, Screened, Taught
from handraise.core.learning.policy import Policy, Spec
from handraise.core.reviews import Decision
from handraise.core.structured.comparing import same_object
from handraise.drafting.fitting import require_fit
from handraise.learning import confirming
from handraise.learning import spot_checks as pool
from handraise.learning.confirming import require_option, require_shape
from handraise.learning.examples import keep
from handraise.learning.labels import teach_gate
from handraise.reviews.lifecycle import refuse_own, refuse_stale
from handraise.runtime.backend import Backend
from handraise.store import requests, reviews
from handraise.store.learning import counters, examples, spot_checks
from handraise.store.requests import RequestRow
from handraise.store.reviews import ReviewRow
from handraise.store.transaction import Reader, Transaction, now

IN_POOL = "This request was drawn as a spot check, so it teaches only once it has left the pool."
WAITS = "It may hold one customer's details, so no prompt shows it until a person confirms it."
NEXT_RUN = "The next learning run takes it up."
NO_DRAFT = "There is no draft, so there is nothing to teach."
_Said = TypeVar("_Said", Decision, Intent)


def as_meant(decision: _Said, draft: str | None, request: RequestRow) -> _Said:
    """An edit that changes nothing is an approval. Editors and forms change line endings and outer space unasked."""
    if decision.decision != "override" or decision.answer is None or draft is None:
        return decision
    unchanged = len({re.sub(r"\r\n?", "\n", text).strip() for text in (decision.answer, draft)}) == 1
    unchanged = unchanged or (request.is_structured and same_object(decision.answer, draft))
    return decision.model_copy(update={"decision": "approve", "answer": None}) if unchanged else decision


async def answer_of(
    backend: Backend, policy: Policy, decision: Decision, draft: str | None, *, needs_reasoning: bool = True
) -> str | None:
    """The answer that a decision stands for, which is None for a rejection, or why it is invalid."""
    if extra := decision.beyond("example", *(["answer"] if decision.decision == "override" else [])):
        fix = " To send your own answer, use `override`." if "answer" in extra else ""
        raise Invalid(f"`{extra[0]}` has no place in `{decision.decision}` of an answer.{fix}")
    if decision.example is not None and not decision.teach:
        raise Invalid("`example` says what to teach, so it cannot go with `teach: false`.")
    if decision.decision == "reject":
        return None
    if needs_reasoning and not decision.reasoning.strip():
        raise Invalid(f"`{decision.decision}` needs `reasoning`: the agent learns from it.")
    approved = decision.decision == "approve"
    answer = draft if approved else decision.answer
    if answer is None:
        raise Invalid("There is no draft to approve: override or reject." if approved else "`override` needs `answer`.")
    place = "The draft" if approved else "The answer"
    require_option(place, answer, policy.spec.options)
    await require_fit(backend, policy, place, answer)
    if decision.example is not None:
        require_shape("`example.answer`", decision.example.answer, policy.spec)
    return answer


def as_decided(request: RequestRow, draft: str | None, decision: Decision | Intent) -> NewExample | None:
    """The request's own query and answer."""
    answer = decision.answer if decision.decision == "override" else draft
    if answer is None or not answer.strip():
        return None
    return NewExample(decision=decision.decision, query=request.query, answer=answer, reasoning=decision.reasoning)


def _lesson_in(
    request: RequestRow, draft: str | None, who: Identity, decision: Decision, spec: Spec
) -> tuple[Screened | None, str]:
    """The example, or why there is none. Only a text that the decision carries as `example` is confirmed."""
    if not decision.teach:
        return None, "The decision says not to teach."
    if decision.example is not None:
        return Screened(**vars(decision.example), decision=decision.decision, confirmed_by=who.name), ""
    example = as_decided(request, draft, decision)
    return (None, NO_DRAFT) if example is None else (confirming.screened(example, spec, request), "")


def _taught(example: Example) -> Taught:
    then = WAITS if example.state == "unconfirmed" else NEXT_RUN
    return Taught(example=example, note=f"It is example {example.id}. {then}")


async def learn_from(
    backend: Backend, tx: Transaction, request: RequestRow, draft: str | None, who: Identity, decision: Decision
) -> Taught:
    """Keep a valid decision on a locked request: as its spot check if it was drawn, or else as an example."""
    policy = await backend.policy_of(tx, request)
    example, why_not = _lesson_in(request, draft, who, decision, policy.spec)
    await counters.lock(tx, request.agent)
    check = await spot_checks.of_request(tx, request.id)
    review = await reviews.find(tx, request.id) if check else None
    if review and review.cause == "feedback":
        # Deciding the check with it would put wrong answers into the proof sooner than right ones.
        await reviews.change(tx, review, detail=review.detail.changed(teaches=example and example.model_dump()))
        return Taught(example=None, note=why_not or IN_POOL, in_pool=not why_not)
    if check and check.score is None:
        await spot_checks.remove(tx, request.agent, [request.id])  # No verdict, so nothing about the gate to check.
    elif check:
        if check.decided_at is None:
            await pool.record(backend, tx, check, who, decision, example)
        elif check.decision == decision.decision and (not check.teaches or check.teaches.get("doubts")):
            await spot_checks.change(tx, check, teaches=example.model_dump() if example else check.teaches)
        else:
            raise Conflict(f"{check.decided_by} already decided this, as a spot check.", decided_by=check.decided_by)
        return Taught(example=None, note=why_not or IN_POOL, in_pool=not why_not)
    await teach_gate(tx, policy, request, draft, decision)
    if example is None:
        return Taught(example=None, note=why_not)
    return _taught(await keep(backend, tx, request.agent, request.id, example, who.name, now()))


async def review_of(db: Reader, request: RequestRow, who: Identity) -> ReviewRow:
    review = await reviews.find(db, request.id)
    if review is None or not request.is_reviewed_by(who):
        raise reviews.missing(request.id)
    if request.kind not in DRAFTED:
        raise Invalid(f"Only answers and checks teach. This request is of the kind `{request.kind}`.")
    return review


async def teach(backend: Backend, id: str, who: Identity, decision: Decision) -> Taught:
    """Decide a review that ended undecided, or teach from a decided one that has not taught. No outcome changes."""
    async with backend.store.write() as tx:
        request = await requests.lock(tx, id, who)
        review = await review_of(tx, request, who)
        refuse_own(request, who)
        is_late = review.state == "open" and review.deadline is not None and review.deadline <= now()
        if review.state in ("open", "retried") and not is_late:
            raise Conflict("This review has not ended, so decide it: the decision teaches.", state=review.state)
        if review.decision != "override":
            decision = as_meant(decision, review.draft, request)
        if review.state == "decided":
            if decision.decision != review.decision:
                raise Conflict(
                    f"{review.decided_by} decided `{review.decision}` here, and that stands.", state="decided"
                )
            said = {"answer": decision.answer or review.answer, "reasoning": decision.reasoning or review.reasoning}
            decision = decision.model_copy(update=said)
        else:
            refuse_stale(review, decision.version)
        await counters.lock(tx, request.agent)
        known = await examples.of_request(tx, id)
        if known and known.state != "unconfirmed":
            raise Conflict(f"This review already teaches example {known.id}. Withdraw that first.", example=known.id)
        if known and (decision.example is None or decision.decision != known.decision):
            how = f"Send `{known.decision}` with the text to teach as `example`, or withdraw it."
            raise Conflict(f"This review's example {known.id} waits to be confirmed. {how}", example=known.id)
        await answer_of(backend, await backend.policy_of(tx, request), decision, review.draft)
        if known:
            taught = _taught(await confirming.vouch(backend, tx, known, who, decision.example))
        else:
            taught = await learn_from(backend, tx, request, review.draft, who, decision)
        if taught.example or taught.in_pool:
            await reviews.change(tx, review, detail=review.detail.changed(taught_by=who.name))
        return taught


async def decide_spot_check(backend: Backend, id: int, who: Identity, decision: Decision) -> None:
    """The first valid decision wins. The request's outcome stays as it is."""
    async with backend.store.write() as tx:
        request = await requests.lock(tx, (await spot_checks.get(tx, id, who)).request)
        refuse_own(request, who)
        await counters.lock(tx, request.agent)
        check = await spot_checks.get(tx, id, who)
        if check.decided_at is not None:
            raise Conflict(f"{check.decided_by} already decided this.", state="decided", decided_by=check.decided_by)
        policy = await backend.policy(tx, check.agent, check.version)
        decision = as_meant(decision, check.draft, request)
        await answer_of(backend, policy, decision, check.draft, needs_reasoning=False)
        # A request teaches once, through the check of the draft that its caller could have had.
        example = None if check.of_candidate else _lesson_in(request, check.draft, who, decision, policy.spec)[0]
        await pool.record(backend, tx, check, who, decision, example)

"""Accepting, releasing and deciding answers and checks."""

import asyncio

from handraise.answers import feedback
from handraise.core.accounts.identity import TRIAL, Identity
from handraise.core.detail import RequestDetail
from handraise.core.drafting.objections import objections
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.verdict import Verdict
from handraise.core.errors import Conflict, Forbidden, Invalid
from handraise.core.learning.policy import Policy
from handraise.core.request import AnswerDetail, Question, Result, Revision
from handraise.core.reviews import OUTCOMES, AnswerReviewDetail, Decision, Hold
from handraise.core.step import Step
from handraise.core.structured.comparing import changed_fields
from handraise.drafting.inputs import context_of
from handraise.learning import spot_checks, teaching
from handraise.reviews import lifecycle as reviews
from handraise.runtime.backend import Backend
from handraise.store import dry_runs, requests, steps
from handraise.store.requests import RequestRow
from handraise.store.reviews import ReviewRow
from handraise.store.transaction import Transaction, now


async def accept(backend: Backend, tx: Transaction, agent: str, question: Question, caller: str) -> RequestRow:
    """Store a question under the active policy, or find it again. Its workflow is still to be started."""
    described = backend.config.agent(agent)
    policy = await backend.policy(tx, agent)
    _refuse_unfit(policy, question, shares_feedback=described.share_feedback)
    if question.dry_run and question.draft is None and described.functions:
        raise Invalid(
            f"The agent {agent!r} runs tools as it drafts, which a dry run must not. Send a `draft` to check."
        )
    row = requests.new(
        question,
        kind="answer" if question.draft is None else "check",
        agent=agent,
        caller=caller,
        query=question.query,
        policy_version=policy.version,
        refusal=policy.spec.refusal,
        group=described.review.group,
        trial=caller == TRIAL or question.dry_run,
        detail=AnswerDetail(structured=True) if policy.spec.schema else None,
    )
    request, is_new = await requests.add(tx, row)
    if is_new:
        await spot_checks.draw(backend, tx, request, policy)
    if is_new and question.draft is not None:
        await steps.record(
            tx, request.id, Step(kind="draft", at=now(), draft=question.draft, confidence=question.confidence)
        )
    return request


def _refuse_unfit(policy: Policy, question: Question, *, shares_feedback: bool) -> None:
    spec, agent = policy.spec, policy.agent
    if spec.judge is None:
        raise Invalid(f"The agent {agent!r} has only tool rules, so it takes actions and no questions.")
    if question.draft is None and spec.drafter is None:
        raise Invalid(f"The agent {agent!r} has no system_prompt, so it only checks: send a `draft`.")
    if question.draft is not None and spec.judge and spec.judge.model == "local":
        raise Invalid(f"The agent {agent!r} is judged by `local`, which never judges a check. Give it another judge.")
    if question.revise and not shares_feedback:
        raise Invalid(f"`revise` shows the judge's words to the caller: set share_feedback = true on {agent!r} first.")


async def submit(backend: Backend, agent: str, question: Question, caller: str) -> RequestRow:
    async with backend.store.write() as tx:
        request = await accept(backend, tx, agent, question, caller)
    if request.status == "running":
        await backend.engine.start(request)
    return request


async def release(backend: Backend, tx: Transaction, request: RequestRow, draft: str, verdict: Verdict) -> RequestRow:
    """End a locked, running request with a draft that passed the gate."""
    policy = await backend.policy_of(tx, request)
    result = Result(outcome="released", answer=draft, choice=choice_of(draft, policy.spec.options), answered_by="agent")
    await spot_checks.draw_released(backend, tx, request, policy)
    return await requests.finish(tx, request, result, score=verdict.score, live=False)


async def hold(backend: Backend, tx: Transaction, request: RequestRow, why: Hold) -> None:
    if Question.of(request).dry_run:
        await dry_runs.end_unheld(tx, request, why)
        return
    detail, context = AnswerReviewDetail(), await context_of(tx, request)
    if request.detail.actions:
        detail = detail.changed(context=context)
    if why.verdict and why.draft:
        policy = await backend.policy_of(tx, request)
        # A choice is not meant to be found in the documents, and nor are the names of fields.
        if not (policy.spec.options or policy.spec.schema):
            fitted = None if why.verdict.chance is None else policy.fitted_gate
            about = why.verdict, why.draft, request.query, context, fitted, policy.spec.gate.certainty
            against, unsupported = await asyncio.to_thread(objections, *about)
            detail = detail.changed(against=against, unsupported=unsupported)
    await reviews.open_review(tx, request, why, reviews.settings_of(backend, request.agent), detail)


async def after_restore(tx: Transaction, request: RequestRow) -> None:
    """Its model would choose its tool calls anew, and they would have new ids."""
    await requests.change(tx, request, detail=request.detail.changed(restored=True))


async def decide(
    backend: Backend, tx: Transaction, request: RequestRow, review: ReviewRow, who: Identity, decision: Decision
) -> None:
    policy = await backend.policy_of(tx, request)
    decision = teaching.as_meant(decision, review.draft, request)
    answer = await teaching.answer_of(backend, policy, decision, review.draft)
    if review.cause == "feedback":
        return await feedback.decide(backend, tx, request, review, who, decision)
    result = request.refused("rejected")
    if answer is not None:
        result = Result(
            outcome=OUTCOMES[decision.decision],
            answer=answer,
            choice=choice_of(answer, policy.spec.options),
            answered_by="agent" if decision.decision == "approve" else "human",
        )
    said = request.data_in(result)
    if policy.spec.schema and answer is not None:
        said["changed"] = changed_fields(review.draft, answer)
    await reviews.conclude(backend, tx, request, who, decision, result, said)
    await teaching.learn_from(backend, tx, request, review.draft, who, decision)
    return None


async def ask_for_revision(tx: Transaction, request: RequestRow, number: int, feedback: str) -> RequestRow:
    requests.emit(tx, request, "revision.requested", revision=number)
    return await requests.change(tx, request, detail=request.detail.changed(feedback=feedback, revision=number))


def not_revising(request: RequestRow) -> RequestDetail:
    return request.detail.changed(feedback=None, revision=None)


async def revise(backend: Backend, id: str, who: Identity, revision: Revision) -> RequestRow:
    """Take the redraft that a check's workflow is waiting for."""
    async with backend.store.write() as tx:
        request = await requests.lock(tx, id, who)
        if who.name != request.caller:
            raise Forbidden("Only its caller can redraft a check.")
        wanted = request.detail.revision if isinstance(request.detail, AnswerDetail) else None
        if request.status != "running" or wanted != revision.number:
            raise Conflict(f"This request is not waiting for revision {revision.number}.")
        if revision.draft is not None:
            step = Step(
                kind="draft", number=revision.number, at=now(), draft=revision.draft, confidence=revision.confidence
            )
            await steps.record(tx, id, step)
        return await reviews.wake(backend, tx, await requests.change(tx, request, detail=not_revising(request)))

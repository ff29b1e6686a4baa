"""Showing a reviewer what would be taught, with the doubtful parts marked, and proposing a general rewrite."""

import asyncio
from typing import Any

from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from handraise.core.accounts.identity import Identity
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Precedent
from handraise.core.errors import Conflict
from handraise.core.learning.example import REWRITE_WITHIN, Intent, Rewriting, StoredRewriting, Teaching
from handraise.core.learning.policy import Spec
from handraise.core.particulars.finding import without_doubts
from handraise.core.particulars.placeholders import placeholders_in
from handraise.drafting.inputs import context_of
from handraise.drafting.named_models import teacher_of
from handraise.learning import confirming, teaching
from handraise.learning.examples import digest
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.learning import examples, spot_checks
from handraise.store.requests import RequestRow

_HAS_CONTEXT = "This answer may rest on one customer's data, from its context or from a tool."
_BY_MODEL = "A model proposes this."


async def of_review(backend: Backend, id: str, who: Identity, intent: Intent, rewrite: bool | None) -> Teaching:
    async with backend.store.read() as db:
        request = await requests.get(db, id, who)
        review = await teaching.review_of(db, request, who)
        check = await spot_checks.of_request(db, id)
    when = teaching.IN_POOL if check and check.score is not None else teaching.NEXT_RUN
    return await _preview(backend, request, review.draft, intent, rewrite, when)


async def of_spot_check(backend: Backend, id: int, who: Identity, intent: Intent, rewrite: bool | None) -> Teaching:
    async with backend.store.read() as db:
        check = await spot_checks.get(db, id, who)
        request = await requests.get(db, check.request)
    if check.of_candidate:
        return Teaching(example=None, confirm=False, note="A check of a candidate's draft teaches nothing.")
    return await _preview(backend, request, check.draft, intent, rewrite, teaching.IN_POOL)


async def _preview(
    backend: Backend, request: RequestRow, draft: str | None, intent: Intent, rewrite: bool | None, when: str
) -> Teaching:
    intent = teaching.as_meant(intent, draft, request)
    async with backend.store.read() as db:
        spec = (await backend.policy_of(db, request)).spec
        context = await context_of(db, request)
    shown, example = confirming.is_shown(backend, request.agent), teaching.as_decided(request, draft, intent)
    if example is None:
        note = "`override` needs `answer`." if intent.decision == "override" else teaching.NO_DRAFT
        return Teaching(example=None, confirm=shown and request.has_context, note=note)
    own, screened = example.text(), confirming.screened(example, spec, request)
    if screened.shareable or not shown:
        return Teaching(example=own, confirm=False, note=when)
    why = _HAS_CONTEXT if request.has_context else teaching.WAITS
    if not (request.has_context if rewrite is None else rewrite):
        return Teaching(example=own, confirm=True, doubts=screened.doubts, note=why)

    rewriting = Rewriting(request=request.id, intent=intent.model_copy(update={"answer": None}), answer=own.answer)
    proposal, note = await _from_model(
        backend, request.agent, "rewrite", f"{request.id}/{digest(rewriting)}", rewriting
    )
    if proposal is None and not context:
        proposal, note = _shortened(own, spec, [request.metadata], note)
    return _proposed(proposal, spec, [request.metadata], f"{why} {note}")


async def of_example(backend: Backend, agent: str, id: int) -> Teaching:
    """A general rewrite of an example that waits."""
    async with backend.store.read() as db:
        example = await examples.get(db, agent, id)
        spec = (await backend.policy(db, agent)).spec
        request = await requests.find(db, example.request) if example.request else None
        proposal, note = await examples.proposal_for(db, example), _BY_MODEL
    if example.state != "unconfirmed":
        raise Conflict(f"Example {id} is {example.state}, so it needs no rewrite.")
    known = [request.metadata] if request else []
    if proposal is None:
        # Under its request's id, by which erasure finds the history.
        key = f"{example.request or ''}/{agent}/{id}"
        given = StoredRewriting(agent=agent, example=id)
        proposal, note = await _from_model(backend, agent, "rewrite_stored", key, given)
        if proposal is not None:
            async with backend.store.write() as tx:
                await examples.change(tx, example, proposal=proposal.model_dump())
    if proposal is None:
        proposal, note = _shortened(example.text(), spec, known, note)
    return _proposed(proposal, spec, known, note)


def _shortened(example: Precedent, spec: Spec, known: list[Any], why: str) -> tuple[Precedent | None, str]:
    shorter = without_doubts(example, confirming.doubts_in(example, spec, known))
    if shorter is None or choice_of(shorter.answer, spec.options) != choice_of(example.answer, spec.options):
        return None, why
    return shorter, "This leaves out the sentences that are in doubt."


def _proposed(proposal: Precedent | None, spec: Spec, known: list[Any], note: str) -> Teaching:
    doubts = confirming.doubts_in(proposal, spec, known) if proposal else []
    return Teaching(example=proposal, confirm=True, doubts=doubts, note=note)


async def _from_model(
    backend: Backend, name: str, workflow: str, key: str, given: Rewriting | StoredRewriting
) -> tuple[Precedent | None, str]:
    """The rewrite, or why there is none. A worker makes the call, since only workers hold keys."""
    agent, engine = backend.config.agents.get(name), backend.engine
    if agent is None or teacher_of(agent) is None:
        return None, "No model can propose a rewrite here."
    calling = engine.client.execute_workflow(
        workflow,
        given,
        id=engine.own_id(f"rewrite/{key}"),
        task_queue=engine.task_queue,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        execution_timeout=REWRITE_WITHIN,
    )
    try:
        rewrite = Precedent.model_validate(await asyncio.wait_for(calling, REWRITE_WITHIN.total_seconds()))
    except (WorkflowFailureError, RPCError, TimeoutError) as error:
        cause = error.__cause__
        why = cause.message if isinstance(cause, ApplicationError) else "No worker answered in time."
        return None, f"The model proposed no rewrite: {why}"
    if placeholders_in(rewrite.answer):
        return None, "The model proposed no rewrite: it only put placeholders where the details were."
    return rewrite, _BY_MODEL

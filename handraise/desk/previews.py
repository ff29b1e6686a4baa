"""Showing a reviewer what a decision would teach, before they make it."""

import asyncio
import re

from temporalio.client import WorkflowFailureError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError

from handraise.answering.grounds import context_of
from handraise.answering.roster import teacher_of
from handraise.backend import Backend
from handraise.core.errors import ModelFailure
from handraise.core.example import REWRITE_WITHIN, Intent, Rewriting, Teaching
from handraise.core.identity import Identity
from handraise.core.masking import mask_example
from handraise.core.prompt import Context, Precedent
from handraise.desk import teaching
from handraise.desk.examples import digest
from handraise.store import requests, spot_checks

# A capital in the middle of a sentence, or a long number.
_PARTICULAR = re.compile(r"(?<=[\w,] )[A-ZÀ-Þ][^\W\d_]{2,30}|\d{3,30}")


async def preview(backend: Backend, id: str, who: Identity, intent: Intent) -> Teaching:
    async with backend.store.read() as db:
        request = await requests.get(db, id, who)
        review = await teaching.review_of(db, request, who)
        public = (await backend.policy(db, request.agent, request.policy_version)).spec.public
        check = await spot_checks.of_request(db, id)
        context = await context_of(db, request)
    example = teaching.as_decided(request, review.draft, intent)
    when = teaching.IN_POOL if check and check.score is not None else "The next learning run takes it up."
    if example is None:
        note = "`override` needs `answer`." if intent.decision == "override" else teaching.NO_DRAFT
        return Teaching(example=None, confirm=request.has_context, note=note)
    if not request.has_context:
        own = Precedent(query=example.query, answer=example.answer, reasoning=example.reasoning)
        return Teaching(example=mask_example(own, public), confirm=False, note=when)

    agent = backend.config.agents.get(request.agent)
    if agent is None or teacher_of(agent) is None:
        return Teaching(example=None, confirm=True, note=f"{teaching.HAS_CONTEXT} No model can propose one here.")
    try:
        rewriting = Rewriting(request=id, intent=intent.model_copy(update={"answer": None}), answer=example.answer)
        rewrite = mask_example(await _rewritten(backend, rewriting), public)
    except ModelFailure as failure:
        return Teaching(example=None, confirm=True, note=f"{teaching.HAS_CONTEXT} The model proposed none: {failure}")
    kept = _particulars(rewrite, request.query, context, public)
    warning = f" It still holds these from the request: {', '.join(kept)}." if kept else ""
    return Teaching(
        example=rewrite, confirm=True, note=f"{teaching.HAS_CONTEXT} A model proposes this.{warning} {when}"
    )


async def _rewritten(backend: Backend, rewriting: Rewriting) -> Precedent:
    """A worker makes the call, since only workers hold keys."""
    engine = backend.engine
    calling = engine.client.execute_workflow(
        "rewrite",
        rewriting,
        id=engine.own_id(f"rewrite/{rewriting.request}/{digest(rewriting)}"),
        task_queue=engine.task_queue,
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
        execution_timeout=REWRITE_WITHIN,
    )
    try:
        return Precedent.model_validate(await asyncio.wait_for(calling, REWRITE_WITHIN.total_seconds()))
    except (WorkflowFailureError, RPCError, TimeoutError) as error:
        cause = error.__cause__
        raise ModelFailure(
            cause.message if isinstance(cause, ApplicationError) else "No worker answered in time."
        ) from None


def _particulars(rewrite: Precedent, query: str, context: Context, public: str) -> list[str]:
    """Names and numbers that the rewrite shares with the request, for the reviewer to look at."""
    sources = [query, *(item.content for item in context.messages), *(item.text for item in context.documents)]
    theirs = {word for text in sources for word in _PARTICULAR.findall(text)} - set(re.findall(r"\w+", public))
    words = re.findall(r"\w+", f"{rewrite.query} {rewrite.answer} {rewrite.reasoning}")
    return [word for word in dict.fromkeys(words) if word in theirs][:10]

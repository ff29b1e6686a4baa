"""Carrying a proof from one version to the next, by running the next on the requests in the pool."""

import asyncio
from typing import NamedTuple

from handraise.core.drafting.fitted_gate import Inputs, inputs_of
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Context
from handraise.core.drafting.verdict import Verdict
from handraise.core.errors import ModelFailure
from handraise.core.learning.policy import Policy
from handraise.core.proof import POOL_TARGET
from handraise.core.request import Question
from handraise.drafting.pipeline import fits
from handraise.learning.grading import final_draft, judged
from handraise.learning.lifecycle import results_carry, unscored
from handraise.learning.run import LearningRun, each
from handraise.learning.spot_checks import fill_in_inputs
from handraise.store import requests
from handraise.store.learning import counters, policies, spot_checks
from handraise.store.learning.spot_checks import Rerun, SpotCheckRow

_BATCH = 50
_OPEN_AT_ONCE = 200


class _Result(NamedTuple):
    check: SpotCheckRow
    draft: str = ""
    verdict: Verdict | None = None
    """None where a live request would have gone to review with no verdict."""
    inputs: Inputs | None = None


async def _rerun(run: LearningRun, policy: Policy, request: str) -> _Result | None:
    """None if the request has left the pool."""
    async with run.backend.store.read() as db:
        check, asked = await spot_checks.of_request(db, request), await requests.find(db, request)
    if check is None or asked is None:
        return None
    question = Question.of(asked)
    context = question.context or Context()
    try:
        if check.kind == "check":
            draft, confidence = check.draft or "", question.confidence
            verdict = await judged(run.pipeline, policy, check.query, context, draft, confidence=confidence)
        else:
            draft, found = await final_draft(run.pipeline, policy, check.query, context)
            verdict = found or await judged(run.pipeline, policy, check.query, context, draft)
    except ModelFailure as failure:
        if failure.retryable:
            raise
        return _Result(check)
    if not policy.spec.can_fit_gate:
        return _Result(check, draft, verdict)
    return _Result(check, draft, verdict, await asyncio.to_thread(inputs_of, verdict, draft, check.query, context))


async def score_pool(run: LearningRun) -> None:
    """Where people's results carry over, give the active version and the candidate a score for each check."""
    if run.base.spec.can_fit_gate:
        await fill_in_inputs(run.backend, run.agent)
    async with run.backend.store.read() as db:
        if not await results_carry(run.backend, db, run.base):
            return
        candidate = run.candidate() if run.work.proposes else await policies.waiting(db, run.agent)
    await _score(run, run.base)
    if candidate is not None and not run.work.blocked_by:
        await _score(run, candidate)


async def _score(run: LearningRun, policy: Policy) -> None:
    store, scores = run.backend.store, dict[int, Rerun]()
    async with store.read() as db:
        lacking = await unscored(db, policy)

    async def one(request: str) -> None:
        if result := await _rerun(run, policy, request):
            check, draft, verdict, inputs = result
            is_releasable = verdict is not None and not verdict.sensitive and fits(policy, draft)
            score = verdict.score if verdict and is_releasable else None
            scores[check.id] = Rerun(score, choice_of(draft, policy.spec.options), inputs)

    for start in range(0, len(lacking), _BATCH):
        try:
            await each(lacking[start : start + _BATCH], one)
        finally:
            async with store.write() as tx:
                await counters.lock(tx, run.agent)
                await spot_checks.keep_reruns(tx, run.agent, policy.behaviour(), scores, spare=run.base.behaviour())


async def draft_for_people(run: LearningRun) -> None:
    """Give people a proving candidate's drafts for the latest requests in the pool, a manageable number at a time."""
    store, agent = run.backend.store, run.agent
    async with store.read() as db:
        policy = await policies.get(db, agent, run.work.version)
        behaviour = policy.behaviour()
        done = await spot_checks.requests_checked_under(db, agent, behaviour)
        still_open = await spot_checks.count(db, agent, behaviour=behaviour, state="open")
        lacking = [
            row["request"] for row in reversed(await spot_checks.drafted(db, agent)) if row["request"] not in done
        ]

    async def one(request: str) -> None:
        result = await _rerun(run, policy, request)
        if result is None or result.verdict is None:
            return
        async with store.write() as tx:
            await counters.lock(tx, agent)
            still_waits = (await policies.get(tx, agent, policy.version)).status == "proving"
            if still_waits and await spot_checks.of_request(tx, request):
                its = {"draft": result.draft, **result.verdict.model_dump(include={"score", "sensitive"})}
                await spot_checks.add(tx, agent, request, policy.version, behaviour, inputs=result.inputs, **its)

    await each(lacking[: max(min(_OPEN_AT_ONCE - still_open, POOL_TARGET - len(done)), 0)], one)

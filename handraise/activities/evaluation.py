"""The steps of the `evaluation` workflow. Each takes the evaluation's id, and keeps what it finds in the store."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress

from temporalio import activity

from handraise.activities.calls import heartbeating
from handraise.activities.model_call import QueuedPipeline
from handraise.core.errors import ConfigError, HandraiseError, Unavailable
from handraise.drafting.pipeline import Pipeline
from handraise.evaluation import adoption, reports
from handraise.evaluation.calls import Digests, digest
from handraise.evaluation.running import Runner
from handraise.runtime.backend import Backend
from handraise.store import evaluation as evaluations
from handraise.store.evaluation import EvaluationRow

log = logging.getLogger(__name__)


class EvaluationActivities:
    def __init__(self, backend: Backend, pipeline: Pipeline) -> None:
        self._backend, self._pipeline = backend, QueuedPipeline(backend, pipeline)

    @activity.defn
    async def evaluate_rows(self, id: int) -> None:
        async def work(evaluation: EvaluationRow) -> None:
            async with self._backend.store.read() as db:
                earlier = await evaluations.last_stopped_workflow(db, evaluation)
            if earlier:  # Its last calls may still be under way.
                await self._backend.engine.wait_for_end(earlier, None)
            await Runner(self._backend, self._pipeline, evaluation).run()

        await self._while_running(id, work)

    @activity.defn
    async def report_evaluation(self, id: int) -> None:
        async def work(evaluation: EvaluationRow) -> None:
            report = await reports.report_of(self._backend, evaluation)
            if evaluation.options.adopt:
                report = report.with_adoption(await adoption.adopt(self._backend, evaluation))
            async with self._backend.store.write() as tx:
                await evaluations.change(tx, id, state="done", report=report.model_dump())

        await self._while_running(id, work)

    @activity.defn
    async def digest_set_up(self, agent: str) -> str:
        store = self._backend.store
        async with store.read() as db:
            policy = await self._backend.policy(db, agent)
        bar, digests = await self._pipeline.policies.bar(policy), None
        with suppress(ConfigError):  # Its requests would be held, with the cause.
            digests = await Digests.of(store, self._pipeline.models, policy)
        return digest(policy.version, bar.threshold, digests)[:12]

    async def _while_running(self, id: int, work: Callable[[EvaluationRow], Awaitable[None]]) -> None:
        """An outage is left to Temporal, which tries again. Any other failure ends the evaluation with its cause."""
        store = self._backend.store
        try:
            async with heartbeating():
                async with store.read() as db:
                    evaluation = await evaluations.get(db, id)
                if evaluation.state == "running":
                    await work(evaluation)
        except Exception as raised:
            error = raised.exceptions[0] if isinstance(raised, ExceptionGroup) else raised
            if isinstance(error, Unavailable):
                raise error from None
            if not isinstance(error, HandraiseError):
                log.exception("Evaluation %d failed.", id)
            cause = error.message if isinstance(error, HandraiseError) else "It met a bug. See the worker's log."
            async with store.write() as tx:
                await evaluations.end(tx, id, "failed", cause)

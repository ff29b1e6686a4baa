"""Running an evaluation's rows. Memory holds a page of them, and the store holds how far it has come."""

import asyncio
from contextlib import suppress

from handraise.core.evaluation.row import EvaluatedRow, PastAnswer, RowResult
from handraise.drafting.pipeline import Pipeline
from handraise.evaluation.call_log import CallLog, Stopped
from handraise.evaluation.calls import Digests, StoredCalls, digest
from handraise.evaluation.results import result_of
from handraise.runtime.backend import Backend
from handraise.store import evaluation as evaluations
from handraise.store.evaluation import EvaluationRow

_PAGE = 200
_SAVE_EVERY = 0.3
_QUEUED_SECONDS = 5
"""How much of a provider's limit an evaluation may have waiting, and so how long a live request waits behind it."""


class Runner:
    def __init__(self, backend: Backend, pipeline: Pipeline, evaluation: EvaluationRow) -> None:
        self._store, self._pipeline, self._evaluation = backend.store, pipeline, evaluation
        limits = backend.config.model_calls_per_minute
        choices = [choice for s in evaluation.set_ups for choice in (s.policy.spec.drafter, s.policy.spec.judge)]
        rates = [limits[c.provider] for c in choices if c and c.model and c.provider in limits]
        self._at_once = min([evaluation.options.parallel, *(max(rate * _QUEUED_SECONDS // 60, 2) for rate in rates)])
        self._log = CallLog(backend.store, evaluation.id)
        self._unsaved: dict[int, list[RowResult]] = {}
        self._goes_on = True

    async def run(self) -> None:
        """Run each row that has no result from this very code, unless the evaluation is stopped first."""
        id, set_ups = self._evaluation.id, self._evaluation.set_ups
        self._digests = [await Digests.of(self._store, self._pipeline.models, s.policy) for s in set_ups]
        self._code = digest(self._digests)
        async with self._store.read() as db:
            self._done = await evaluations.count_run_with(db, id, self._code)
        await self._save()
        running = asyncio.create_task(self._run_rows())
        try:
            while not running.done():
                await asyncio.wait([running], timeout=_SAVE_EVERY)
                await self._save()
            await running
        finally:
            running.cancel()
        await self._save()

    async def _save(self) -> None:
        id, results, self._unsaved = self._evaluation.id, self._unsaved, {}
        self._done += len(results)
        async with self._store.write() as tx:
            await evaluations.keep_results(tx, id, self._code, results)
            self._goes_on = await evaluations.change(tx, id, done=self._done)

    async def _run_rows(self) -> None:
        places, cursor = asyncio.Semaphore(self._at_once), None
        async with asyncio.TaskGroup() as group:
            while self._goes_on:
                async with self._store.read() as db:
                    page = await evaluations.rows(db, self._evaluation.id, cursor, _PAGE, not_run_with=self._code)
                for row in page.items:
                    await places.acquire()
                    group.create_task(self._run_row(row)).add_done_callback(lambda _: places.release())
                if (cursor := page.next) is None:
                    return

    async def _run_row(self, row: EvaluatedRow) -> None:
        answer, results = PastAnswer.of(row.cells), []
        with suppress(Stopped):
            for set_up, digests in zip(self._evaluation.set_ups, self._digests, strict=True):
                calls = StoredCalls(self._pipeline, self._log, digests)
                result = await result_of(calls, set_up, answer)
                sees_examples = answer.draft is None or set_up.policy.spec.scorer is None
                is_example = sees_examples and await calls.policies.has_example(set_up.policy, answer.query)
                more = {"calls": calls.calls, "reused": calls.reused, "is_example": is_example}
                results.append(result.model_copy(update=more))
            self._unsaved[row.number] = results

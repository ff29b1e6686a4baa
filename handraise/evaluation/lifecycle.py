"""Starting an evaluation, waiting for it, and stopping it."""

import uuid
from datetime import timedelta

from pydantic_core import to_json
from temporalio.client import WorkflowFailureError
from temporalio.service import RPCError

from handraise.core.accounts.identity import Identity
from handraise.core.errors import Invalid, Unavailable
from handraise.core.evaluation.report import EvaluationOptions
from handraise.evaluation.set_ups import CandidateConfig, set_ups_of
from handraise.evaluation.upload import Upload
from handraise.runtime.backend import Backend
from handraise.store import evaluation as evaluations
from handraise.store.evaluation import EvaluationRow

_TIME_TO_START = timedelta(minutes=15)
"""Reading the largest file takes far less."""


async def start(
    backend: Backend,
    agent: str,
    who: Identity,
    name: str,
    data: bytes,
    options: EvaluationOptions,
    candidate: CandidateConfig | None = None,
) -> EvaluationRow:
    """Nothing runs, and nothing stays in the store, unless every row can be measured."""
    if candidate and options.against:
        raise Invalid("Compare with a version or with a config, not with both.")
    set_ups = await set_ups_of(backend, agent, who, candidate or options.against)
    store, engine = backend.store, backend.engine
    workflow = engine.own_id(f"evaluation/{agent}/{uuid.uuid4().hex}")
    fixed = {"options": options.model_dump(), "set_ups": [set_up.model_dump() for set_up in set_ups]}
    async with store.write() as tx:
        id = await evaluations.add(tx, agent=agent, name=name, created_by=who.name, workflow=workflow, **fixed)
    try:
        upload = Upload(name, data, set_ups)
        await upload.store_under(store, id)
        upload.digest.update(to_json([options.against, options.adopt, candidate and set_ups[1].policy.spec]))
        digest = upload.digest.hexdigest()
        async with store.write() as tx:
            await evaluations.take_over(tx, id, agent, digest)
            last = await evaluations.last_alike(tx, agent, digest)
            await evaluations.change(tx, id, rows=upload.count, columns=list(upload.columns), digest=digest)
            # What an unfinished fresh run has stored is fresh, so the same command resumes it.
            if options.fresh and not (last and last.options.fresh and last.state == "stopped"):
                await evaluations.forget_calls(tx, agent)
        await engine.start_now("evaluation", id, id=workflow, what="the evaluation")
    except BaseException:
        async with store.write() as tx:
            await evaluations.remove(tx, id)
        raise
    async with store.read() as db:
        return await evaluations.get(db, id)


async def waited_for(backend: Backend, agent: str, id: int, wait: float) -> EvaluationRow:
    async with backend.store.read() as db:
        evaluation = await evaluations.get(db, id, agent)
    if evaluation.state != "running":
        return evaluation
    await backend.engine.wait_for_end(evaluation.workflow, wait)
    if await backend.engine.is_gone(evaluation.workflow, starts_by=evaluation.created_at + _TIME_TO_START):
        async with backend.store.write() as tx:
            await evaluations.end(tx, id, "failed", "Its workflow is gone. Evaluate the file again to resume.")
    async with backend.store.read() as db:
        return await evaluations.get(db, id)


async def stop(backend: Backend, agent: str, id: int, who: Identity, wait: float) -> EvaluationRow:
    """No further call begins. Those under way are paid for, so they finish and are kept."""
    async with backend.store.write() as tx:
        await evaluations.get(tx, id, agent)
        await evaluations.end(tx, id, "stopped", f"{who.name} stopped it. Evaluate the file again to resume.")
        evaluation = await evaluations.get(tx, id)
    await backend.engine.wait_for_end(evaluation.workflow, wait)
    return evaluation


async def set_up_digest(backend: Backend, agent: str) -> str:
    """A worker is asked, because only it has loaded the user's code."""
    engine = backend.engine
    id = engine.own_id(f"set-up/{agent}/{uuid.uuid4().hex}")
    try:
        asking = engine.client.execute_workflow(
            "set_up", agent, id=id, task_queue=engine.task_queue, execution_timeout=timedelta(seconds=45)
        )
        return str(await asking)
    except (RPCError, WorkflowFailureError):
        raise Unavailable("No worker said how the agent is set up. `handraise doctor` looks for the cause.") from None

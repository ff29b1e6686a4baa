"""The time between a backup and its restore. Whatever could have run in it is taken to have run."""

from datetime import datetime, timedelta

from temporalio.client import WorkflowExecution, WorkflowExecutionStatus
from temporalio.service import RPCError

from handraise.actions import allowed_ids
from handraise.core.errors import Unavailable
from handraise.core.fields import Record
from handraise.core.kinds import WORKFLOWS
from handraise.core.text import counted
from handraise.kinds import HANDLERS
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.actions import counted_calls
from handraise.store.maintenance import database_facts, restoring, spent_ids
from handraise.store.maintenance.revocations import Revocations, brought_back
from handraise.store.transaction import Transaction

_CLOCK_SKEW = timedelta(minutes=5)


class Doubts(Record):
    """The actions and credentials that someone should look into."""

    cancelled: list[str] = []
    unknown: list[str] = []
    credentials: list[str] = []

    def lists(self) -> dict[str, list[str]]:
        """Those that hold anything, each under the sentence that explains it."""
        ran = "since each may have run"
        found = {
            f"Open then, and closed now, {ran}: {counted(len(self.cancelled), 'action')}.": self.cancelled,
            f"Allowed then, and unknown now, {ran}: {counted(len(self.unknown), 'action')}.": self.unknown,
            f"Working as they did then: {counted(len(self.credentials), 'credential')}. "
            "Revoke any that was revoked since, and likewise any grant, rule or example.": self.credentials,
        }
        return {sentence: items for sentence, items in found.items() if items}


async def account_for(
    tx: Transaction, taken_at: datetime, actor: str, *, nothing_ran: bool, known: Revocations | None = None
) -> Doubts:
    """In the transaction that restores. `known` is from the database that it replaced."""
    doubts = Doubts(credentials=await brought_back(tx, known))
    await restoring.skip_lost_numbers(tx, taken_at)
    await restoring.sign_everyone_out(tx)
    for id in [] if nothing_ran else await restoring.unfinished(tx):
        request = await requests.lock(tx, id)
        if (account := HANDLERS[request.kind].after_restore) and (doubt := await account(tx, request)):
            getattr(doubts, doubt).append(id)
    await counted_calls.catch_up(tx)
    await restoring.wake_all(tx)
    earlier = await database_facts.find(tx, "restored")
    await database_facts.put(tx, "restored", **earlier or {"taken_at": taken_at})
    tx.emit("data.restored", actor=actor, data={"taken_at": taken_at, **vars(doubts)})
    return doubts


async def ask_temporal(backend: Backend) -> None:
    """At the first start after a restore, before any call is served: spend the ids of actions that only it knows."""
    async with backend.store.read() as db:
        restored = await database_facts.find(db, "restored")
    if restored is None:
        return
    engine, since = backend.engine, datetime.fromisoformat(restored["taken_at"]) - _CLOCK_SKEW
    started_since = engine.query_for([*WORKFLOWS, allowed_ids.WORKFLOW], f"StartTime >= '{since.isoformat()}'")
    try:
        async for run in engine.client.list_workflows(started_since):
            await _account_for_workflow(backend, run)
    except RPCError as error:
        raise Unavailable(
            f"After a restore, Temporal must say what ran since the backup. It did not: {error}"
        ) from None
    async with backend.store.write() as tx:
        await database_facts.remove(tx, "restored")


async def _account_for_workflow(backend: Backend, run: WorkflowExecution) -> None:
    if run.workflow_type == allowed_ids.WORKFLOW:
        await _spend(backend, await allowed_ids.ids_in(backend, run))
        return
    is_running = run.status == WorkflowExecutionStatus.RUNNING
    if not is_running and run.workflow_type != "action":
        return
    async with backend.store.read() as db:
        if await requests.find(db, run.id):
            return
    # One that no worker has taken up was started straight on Temporal, and is yet to be stored.
    if is_running and not await _has_begun(backend, run):
        return
    if run.workflow_type == "action":
        await _spend(backend, list(filter(None, (run.id, run.parent_id))))
    if is_running:
        handle = backend.engine.client.get_workflow_handle(run.id, run_id=run.run_id)
        await backend.engine.attempt(handle.terminate(reason="A restore lost its request."), f"end request {run.id}")


async def _spend(backend: Backend, ids: list[str]) -> None:
    async with backend.store.write() as tx:
        await tx.lock("spent ids")
        for id in ids:
            if not await requests.find(tx, id) and not await spent_ids.why(tx, id):
                await spent_ids.spend(tx, [id], "restore")


async def _has_begun(backend: Backend, run: WorkflowExecution) -> bool:
    history = await backend.engine.client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history()
    return any(event.HasField("workflow_task_completed_event_attributes") for event in history.events)

"""What the rest of the service asks of Temporal."""

import asyncio
import logging
from collections.abc import Awaitable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import quote

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleIntervalSpec,
    SchedulePolicy,
    ScheduleSpec,
    ScheduleUpdate,
    ScheduleUpdateInput,
    WorkflowExecutionStatus,
    WorkflowFailureError,
)
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from handraise.core.errors import Unavailable
from handraise.core.kinds import KINDS, WORKFLOWS
from handraise.core.private import opening
from handraise.core.text import code_span
from handraise.settings import Settings
from handraise.store.requests import RequestRow
from handraise.store.transaction import now

log = logging.getLogger(__name__)

_PATIENCE = 3.0
_RESTING = "Nothing has happened since its last run. handraise resumes it when something does."


class Engine:
    def __init__(self, client: Client, settings: Settings) -> None:
        self.client = client
        self.task_queue = settings.task_queue
        self._ui = settings.temporal_ui_url

    def own_id(self, name: str) -> str:
        """An id for a workflow or schedule of our own. No request id can hold a slash."""
        return f"{self.task_queue}/{name}"

    def link(self, id: str) -> str | None:
        if self._ui is None:
            return None
        return f"{self._ui.rstrip('/')}/namespaces/{self.client.namespace}/workflows/{quote(id, safe='')}"

    async def start(self, request: RequestRow, *, afresh: bool = False) -> None:
        """Start the workflow of a stored request, unless it is running. If Temporal is down, mending does it later.

        `afresh` ends a running one, in the same step.
        """
        policy = WorkflowIDConflictPolicy.TERMINATE_EXISTING if afresh else WorkflowIDConflictPolicy.USE_EXISTING
        await self.attempt(
            self.client.start_workflow(
                KINDS[request.kind].workflow,
                {"agent": request.agent, **request.sent},
                id=request.id,
                task_queue=self.task_queue,
                id_conflict_policy=policy,
                request_eager_start=True,
                static_summary=f"{request.kind} for `{request.agent}`: {code_span(opening(request.query))}",
            ),
            f"start request {request.id}",
        )

    async def start_now(self, workflow: str, input: object, *, id: str, what: str) -> None:
        """Start a workflow that a person asked for, and that mending would not start later."""
        try:
            await self.client.start_workflow(
                workflow, input, id=id, task_queue=self.task_queue, rpc_timeout=timedelta(seconds=10)
            )
        except RPCError as error:
            raise Unavailable(f"Temporal did not start {what} ({error}). Try again.") from None

    async def wait_for_end(self, id: str, seconds: float | None) -> None:
        """Returns when the workflow has ended in any way, or when the wait does."""
        with suppress(RPCError, TimeoutError, WorkflowFailureError):
            await asyncio.wait_for(self.client.get_workflow_handle(id).result(), seconds)

    async def is_gone(self, id: str, *, starts_by: datetime) -> bool:
        """Whether Temporal says that a workflow has ended, or that it has not started in time."""
        with suppress(RPCError, TimeoutError):
            status = await asyncio.wait_for(self.status(id), _PATIENCE)
            return now() > starts_by if status is None else status != WorkflowExecutionStatus.RUNNING
        return False

    async def wake(self, id: str) -> None:
        """Tell a request's workflow to read the store. If Temporal is down, mending does it later."""
        await self.attempt(self.client.get_workflow_handle(id).signal("decision"), f"wake request {id}")

    async def terminate(self, id: str, reason: str) -> None:
        await self.attempt(self.client.get_workflow_handle(id).terminate(reason=reason), f"end the workflow {id}")

    async def attempt(self, call: Awaitable[Any], what: str) -> None:
        """Make a call that mending will repeat if need be, and so must not hold up or fail the API."""
        try:
            with _unless_not_found():
                await asyncio.wait_for(call, _PATIENCE)
        except (RPCError, TimeoutError) as error:
            log.warning("Temporal did not %s yet (%s). It will be tried again.", what, str(error) or "no answer")

    async def status(self, id: str) -> WorkflowExecutionStatus | None:
        """None if Temporal knows no such workflow. Another program's workflow under this id counts as failed."""
        return (await self.progress(id))[0]

    async def progress(self, id: str) -> tuple[WorkflowExecutionStatus | None, int]:
        """A workflow's `status`, and which attempt at its next step this is."""
        with _unless_not_found():
            found = await self.client.get_workflow_handle(id).describe()
            status = found.status if found.task_queue == self.task_queue else WorkflowExecutionStatus.FAILED
            return status, found.raw_description.pending_workflow_task.attempt
        return None, 0

    async def runs(self, id: str, *, also_under: str | None = None) -> set[tuple[str, str]]:
        """The workflow id and run id of each of our runs with a valid request id, or with an id that has a prefix."""
        named = f"WorkflowId = '{id}'" + (f" OR WorkflowId STARTS_WITH '{also_under}'" if also_under else "")
        listed = self.client.list_workflows(f"TaskQueue = '{self.task_queue}' AND ({named})")
        found = {(run.id, run.run_id) async for run in listed}
        with _unless_not_found():  # The search index may not have the latest yet.
            latest = await self.client.get_workflow_handle(id).describe()
            if latest.task_queue == self.task_queue:
                found.add((id, latest.run_id))
        return found

    async def delete(self, id: str, run: str) -> None:
        """Have Temporal end a run and delete its history."""
        execution = WorkflowExecution(workflow_id=id, run_id=run)
        with _unless_not_found():
            await self.client.workflow_service.delete_workflow_execution(
                DeleteWorkflowExecutionRequest(namespace=self.client.namespace, workflow_execution=execution)
            )

    def query_for(self, workflows: Iterable[str], condition: str = "ExecutionStatus = 'Running'") -> str:
        """A search among our own workflows of these types."""
        types = ", ".join(f"'{name}'" for name in workflows)
        return f"TaskQueue = '{self.task_queue}' AND WorkflowType IN ({types}) AND {condition}"

    async def count_running(self, before: datetime | None = None) -> int:
        started = f" AND StartTime < '{before.isoformat()}'" if before else ""
        return (await self.client.count_workflows(self.query_for(WORKFLOWS) + started)).count

    async def running_ids(self, workflows: Iterable[str] = WORKFLOWS) -> set[str]:
        """From Temporal's search index, which may lag."""
        return {found.id async for found in self.client.list_workflows(self.query_for(workflows))}

    async def schedule(self, name: str, workflow: str, *args: Any, every: timedelta) -> None:
        """Make the schedule `name`, or bring it in step. One that a person paused stays so."""
        id = self.own_id(name)
        schedule = Schedule(
            action=ScheduleActionStartWorkflow(workflow, args=args, id=id, task_queue=self.task_queue),
            spec=ScheduleSpec(intervals=[ScheduleIntervalSpec(every=every)]),
            # After a long stop, one run makes up for all that were missed.
            policy=SchedulePolicy(catchup_window=max(every, timedelta(seconds=10))),
        )

        def in_step(known: ScheduleUpdateInput) -> ScheduleUpdate:
            state = known.description.schedule.state
            return ScheduleUpdate(schedule if state.note == _RESTING else replace(schedule, state=state))

        try:
            await self.client.create_schedule(id, schedule)
        except ScheduleAlreadyRunningError:
            await self.client.get_schedule_handle(id).update(in_step)

    async def pause_if_run(self, name: str, since: datetime) -> bool:
        """Pause a schedule that has begun a run after `since`. Returns whether it is paused."""
        handle = self.client.get_schedule_handle(self.own_id(name))
        found = await handle.describe()
        if found.schedule.state.paused:
            return True
        if has_run := any(action.started_at > since for action in found.info.recent_actions):
            await handle.pause(note=_RESTING)
        return has_run

    async def resume(self, name: str) -> None:
        """Undo `pause_if_run`. A schedule that a person paused stays so."""
        handle = self.client.get_schedule_handle(self.own_id(name))
        state = (await handle.describe()).schedule.state
        if state.paused and state.note == _RESTING:
            await handle.unpause()

    async def unschedule(self, name: str) -> None:
        with _unless_not_found():
            await self.client.get_schedule_handle(self.own_id(name)).delete()


@contextmanager
def _unless_not_found() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise

"""What the rest of the service asks of Temporal."""

import asyncio
import logging
from collections.abc import Awaitable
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
)
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError, RPCStatusCode

from handraise.core.kinds import KINDS, WORKFLOWS
from handraise.core.private import opening
from handraise.core.text import code_span
from handraise.settings import Settings
from handraise.store.requests import RequestRow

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

    async def wake(self, id: str) -> None:
        """Tell a request's workflow to read the store. If Temporal is down, mending does it later."""
        await self.attempt(self.client.get_workflow_handle(id).signal("decision"), f"wake request {id}")

    async def terminate(self, id: str, reason: str) -> None:
        await self.attempt(self.client.get_workflow_handle(id).terminate(reason=reason), f"end request {id}")

    async def attempt(self, call: Awaitable[Any], what: str) -> None:
        """Make a call that mending will repeat if need be, and so must not hold up or fail the API."""
        try:
            await asyncio.wait_for(call, _PATIENCE)
        except (RPCError, TimeoutError) as error:
            if not _not_found(error):
                log.warning("Temporal did not %s yet (%s). It will be tried again.", what, str(error) or "no answer")

    async def status(self, id: str) -> WorkflowExecutionStatus | None:
        """None if Temporal knows no such workflow. Another program's workflow under this id counts as failed."""
        return (await self.progress(id))[0]

    async def progress(self, id: str) -> tuple[WorkflowExecutionStatus | None, int]:
        """A workflow's `status`, and which attempt at its next step this is."""
        try:
            found = await self.client.get_workflow_handle(id).describe()
        except RPCError as error:
            if _not_found(error):
                return None, 0
            raise
        status = found.status if found.task_queue == self.task_queue else WorkflowExecutionStatus.FAILED
        return status, found.raw_description.pending_workflow_task.attempt

    async def runs(self, id: str, *, also_under: str | None = None) -> set[tuple[str, str]]:
        """The workflow id and run id of each of our runs with a valid request id, or with an id that has a prefix."""
        named = f"WorkflowId = '{id}'" + (f" OR WorkflowId STARTS_WITH '{also_under}'" if also_under else "")
        listed = self.client.list_workflows(f"TaskQueue = '{self.task_queue}' AND ({named})")
        found = {(run.id, run.run_id) async for run in listed}
        try:  # The search index may not have the latest yet.
            latest = await self.client.get_workflow_handle(id).describe()
        except RPCError as error:
            if _not_found(error):
                return found
            raise
        return found | ({(id, latest.run_id)} if latest.task_queue == self.task_queue else set())

    async def delete(self, id: str, run: str) -> None:
        """Have Temporal end a run and delete its history."""
        execution = WorkflowExecution(workflow_id=id, run_id=run)
        try:
            await self.client.workflow_service.delete_workflow_execution(
                DeleteWorkflowExecutionRequest(namespace=self.client.namespace, workflow_execution=execution)
            )
        except RPCError as error:
            if not _not_found(error):
                raise

    @property
    def _running(self) -> str:
        types = ", ".join(f"'{name}'" for name in WORKFLOWS)
        return f"TaskQueue = '{self.task_queue}' AND ExecutionStatus = 'Running' AND WorkflowType IN ({types})"

    async def count_running(self, before: datetime | None = None) -> int:
        started = f" AND StartTime < '{before.isoformat()}'" if before else ""
        return (await self.client.count_workflows(self._running + started)).count

    async def running_ids(self) -> set[str]:
        """From Temporal's search index, which may lag."""
        return {found.id async for found in self.client.list_workflows(self._running)}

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
        try:
            await self.client.get_schedule_handle(self.own_id(name)).delete()
        except RPCError as error:
            if not _not_found(error):
                raise


def _not_found(error: Exception) -> bool:
    return isinstance(error, RPCError) and error.status == RPCStatusCode.NOT_FOUND

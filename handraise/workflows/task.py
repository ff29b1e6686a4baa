"""review → record. A task's review opens in the transaction that stores it, so it shows even while no worker is up."""

from typing import Any

from temporalio import workflow
from temporalio.common import RawValue

from handraise.activities.review import ReviewActivities
from handraise.activities.task import TaskActivities
from handraise.workflows.review import NO_INPUT, RequestWorkflow
from handraise.workflows.steps import bookkeep


@workflow.defn(name="task")
class TaskWorkflow(RequestWorkflow):
    @workflow.run
    async def run(self, task: RawValue = NO_INPUT) -> dict[str, Any]:
        async with self.closed_if_cancelled():
            if twin := await bookkeep(TaskActivities.begin_task, task, "Begin"):
                return twin
            await self.review()
            return await bookkeep(ReviewActivities.record, self.id, "Record the outcome")

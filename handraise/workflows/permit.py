"""The `permit` workflow: it ends when a provider's limit allows one more call."""

from datetime import timedelta

from temporalio import workflow

from handraise.activities.limits import permit


@workflow.defn(name="permit")
class PermitWorkflow:
    @workflow.run
    async def run(self, queue: str) -> None:
        await workflow.execute_activity(permit, task_queue=queue, start_to_close_timeout=timedelta(seconds=10))

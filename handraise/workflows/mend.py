"""The workflow of the mending schedule."""

from datetime import timedelta

from temporalio import workflow
from temporalio.common import RetryPolicy

from handraise.activities.mend import MendActivities
from handraise.workflows.steps import HEARTBEAT


@workflow.defn(name="mend")
class MendWorkflow:
    @workflow.run
    async def run(self, thorough: bool) -> None:
        await workflow.execute_activity_method(
            MendActivities.mend,
            thorough,
            start_to_close_timeout=timedelta(minutes=30),
            heartbeat_timeout=HEARTBEAT,
            retry_policy=RetryPolicy(maximum_attempts=3),
            summary="Start, wake or close what was left half done",
        )

"""The workflow of the retention schedule: one batch after another, until nothing is old enough."""

from temporalio import workflow

from handraise.activities.retention import RetentionActivities, Sweep
from handraise.workflows.steps import run_to_the_end

_BATCHES_PER_HISTORY = 200


@workflow.defn(name="retention")
class RetentionWorkflow:
    @workflow.run
    async def run(self, sweep: Sweep) -> int:
        """Returns how many requests it removed."""
        for _ in range(_BATCHES_PER_HISTORY):
            sweep = await run_to_the_end(RetentionActivities.remove_old, sweep, "Remove a batch")
            if sweep.done:
                break
        else:
            workflow.continue_as_new(sweep)
        return sweep.removed

"""The `task` workflow."""

from temporalio import workflow


@workflow.defn(name="task")
class TaskWorkflow:
    @workflow.run
    async def run(self) -> None:
        raise NotImplementedError

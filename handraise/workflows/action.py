"""The `action` workflow."""

from temporalio import workflow


@workflow.defn(name="action")
class ActionWorkflow:
    @workflow.run
    async def run(self) -> None:
        raise NotImplementedError

"""The `learning` workflow."""

from temporalio import workflow


@workflow.defn(name="learning")
class LearningWorkflow:
    @workflow.run
    async def run(self) -> None:
        raise NotImplementedError

"""The `delivery` workflow."""

from temporalio import workflow


@workflow.defn(name="delivery")
class DeliveryWorkflow:
    @workflow.run
    async def run(self) -> None:
        raise NotImplementedError

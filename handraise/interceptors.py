"""Turning what Temporal would retry without end, or log as a crash, into plain failures with a cause."""

from typing import Any

from temporalio import worker
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from handraise.core.errors import HandraiseError
from handraise.workflows.review import RequestWorkflow


class _OneInput(worker.WorkflowInboundInterceptor):
    async def execute_workflow(self, input: worker.ExecuteWorkflowInput) -> Any:
        if issubclass(input.type, RequestWorkflow) and len(input.args) > 1:
            raise ApplicationError(f"The input must be one JSON object, not {len(input.args)} values.", type="Invalid")
        return await super().execute_workflow(input)


class _Refusals(worker.ActivityInboundInterceptor):
    async def execute_activity(self, input: worker.ExecuteActivityInput) -> Any:
        try:
            return await super().execute_activity(input)
        except HandraiseError as error:
            if error.status >= 500:
                raise
            raise ApplicationError(
                error.message, type=type(error).__name__, category=ApplicationErrorCategory.BENIGN
            ) from None


class PlainFailures(worker.Interceptor):
    def intercept_activity(self, next: worker.ActivityInboundInterceptor) -> worker.ActivityInboundInterceptor:
        return _Refusals(next)

    def workflow_interceptor_class(
        self, input: worker.WorkflowInterceptorClassInput
    ) -> type[worker.WorkflowInboundInterceptor]:
        return _OneInput

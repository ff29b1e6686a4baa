"""The worker: which workflows and activities it runs, and the schedules that it keeps."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import Any

from temporalio.common import WorkflowIDConflictPolicy
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from handraise.activities.action import ActionActivities
from handraise.activities.answer import AnswerActivities
from handraise.activities.delivery import DeliveryActivities
from handraise.activities.evaluation import EvaluationActivities
from handraise.activities.following import FollowsConfig
from handraise.activities.learning import LearningActivities, keep_schedules
from handraise.activities.mend import MendActivities, routine_mending
from handraise.activities.model_call import ModelCallActivities
from handraise.activities.provider_workers import ProviderWorkers
from handraise.activities.retention import RetentionActivities, keep_retention_schedule
from handraise.activities.review import ReviewActivities
from handraise.activities.task import TaskActivities
from handraise.activities.tool_loop import ToolLoopActivities
from handraise.drafting.loaded_policy import LoadedPolicies
from handraise.drafting.named_models import NamedModels
from handraise.drafting.pipeline import Pipeline
from handraise.runtime.backend import Backend
from handraise.runtime.build import BUILD_ID
from handraise.runtime.configs import Following
from handraise.workflows.action import ActionWorkflow, AllowedCallsWorkflow
from handraise.workflows.answer import AnswerWorkflow
from handraise.workflows.delivery import DeliveryWorkflow
from handraise.workflows.evaluation import EvaluationWorkflow, SetUpWorkflow
from handraise.workflows.interceptors import PlainFailures
from handraise.workflows.learning import ActivationWorkflow, LearningWorkflow, RewriteWorkflow, StoredRewriteWorkflow
from handraise.workflows.mend import MendWorkflow
from handraise.workflows.model_call import ModelCallWorkflow
from handraise.workflows.retention import RetentionWorkflow
from handraise.workflows.task import TaskWorkflow

WORKFLOWS: list[type] = [
    AnswerWorkflow,
    ActionWorkflow,
    AllowedCallsWorkflow,
    TaskWorkflow,
    LearningWorkflow,
    ActivationWorkflow,
    ModelCallWorkflow,
    RewriteWorkflow,
    StoredRewriteWorkflow,
    EvaluationWorkflow,
    SetUpWorkflow,
    DeliveryWorkflow,
    MendWorkflow,
    RetentionWorkflow,
]


def _activities(backend: Backend, models: NamedModels, providers: ProviderWorkers) -> list[Callable[..., Any]]:
    pipeline = Pipeline(models, LoadedPolicies(backend))
    groups = [
        AnswerActivities(backend, pipeline),
        ToolLoopActivities(backend, pipeline),
        ActionActivities(backend, pipeline),
        TaskActivities(backend),
        LearningActivities(backend, pipeline),
        ModelCallActivities(backend, pipeline),
        EvaluationActivities(backend, pipeline),
        DeliveryActivities(backend),
        ReviewActivities(backend),
        MendActivities(backend, providers.adopt_stranded),
        RetentionActivities(backend),
    ]
    return [step for group in groups for name, step in inspect.getmembers(group, inspect.ismethod) if name[0] != "_"]


async def mend_at_start(backend: Backend) -> None:
    engine = backend.engine
    await engine.client.start_workflow(
        MendWorkflow.run,
        True,
        id=engine.own_id("mend-at-start"),
        task_queue=engine.task_queue,
        id_conflict_policy=WorkflowIDConflictPolicy.TERMINATE_EXISTING,
    )


@asynccontextmanager
async def working(
    backend: Backend, models: NamedModels, *, drain: timedelta = timedelta()
) -> AsyncIterator[list[Following]]:
    """Run a worker, and yield what it must do again whenever the config changes.

    On leaving, steps in progress get `drain` to finish; the next worker repeats the rest.
    """
    engine = backend.engine
    options: dict[str, Any] = {
        "build_id": BUILD_ID,
        # Model calls mostly wait, so slow ones must not use up the slots.
        "max_concurrent_activities": 2000,
        "max_heartbeat_throttle_interval": timedelta(seconds=2),
        "graceful_shutdown_timeout": drain,
        "interceptors": [PlainFailures(), FollowsConfig(backend)],
    }
    providers = ProviderWorkers(backend, **options)
    activities = _activities(backend, models, providers)
    worker = Worker(
        engine.client,
        task_queue=engine.task_queue,
        workflows=WORKFLOWS,
        activities=activities,
        # The sandbox would import the workflows anew for every request. The replay tests use it.
        workflow_runner=UnsandboxedWorkflowRunner(),
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
        **options,
    )
    async with worker, providers.beside(worker, activities), routine_mending(backend, providers.adopt_stranded):
        await asyncio.sleep(0)  # Lets the worker register itself for eager starts.
        await engine.schedule("mend", "mend", True, every=timedelta(hours=1))
        await keep_schedules(backend)
        await keep_retention_schedule(backend)
        await mend_at_start(backend)
        yield [lambda: keep_retention_schedule(backend), lambda: keep_schedules(backend), providers.follow_config]

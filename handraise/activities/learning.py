"""The steps of the `learning` workflow."""

from handraise.answering.pipeline import Pipeline
from handraise.backend import Backend


class LearningActivities:
    def __init__(self, backend: Backend, pipeline: Pipeline) -> None:
        self._backend = backend


async def keep_schedules(backend: Backend) -> None:
    """Bring each agent's learning schedule in step with the config. A worker calls it as it starts."""

"""The steps of the `action` workflow."""

from handraise.answering.pipeline import Pipeline
from handraise.backend import Backend


class ActionActivities:
    def __init__(self, backend: Backend, pipeline: Pipeline) -> None:
        self._backend = backend

"""The steps of the `task` workflow."""

from handraise.backend import Backend


class TaskActivities:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

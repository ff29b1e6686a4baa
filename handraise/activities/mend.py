"""The one activity of the mending schedule."""

from temporalio import activity

from handraise.activities.calls import heartbeating
from handraise.backend import Backend
from handraise.desk.mending import mend_requests


class MendActivities:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    @activity.defn
    async def mend(self, thorough: bool) -> None:
        async with heartbeating():
            await mend_requests(self._backend, thorough=thorough)

"""The one activity of the mending schedule."""

from collections.abc import Awaitable, Callable

from temporalio import activity

from handraise.activities.calls import heartbeating
from handraise.backend import Backend
from handraise.desk.mending import mend_requests


class MendActivities:
    def __init__(self, backend: Backend, adopt_stranded: Callable[[bool], Awaitable[None]]) -> None:
        self._backend, self._adopt_stranded = backend, adopt_stranded

    @activity.defn
    async def mend(self, thorough: bool) -> None:
        async with heartbeating():
            await mend_requests(self._backend, thorough=thorough)
            await self._adopt_stranded(thorough)

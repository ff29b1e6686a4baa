"""The client's call for erasing a request."""

from handraise.client.transport import Transport, segment
from handraise.core.maintenance.erasure import Erased


class Erasure(Transport):
    async def erase(self, id: str) -> Erased:
        """Remove a request for good, with its tool calls, what it taught and its Temporal history. For an admin."""
        path = f"/requests/{segment(id)}"
        return await self.fetch(Erased, "DELETE", path, person=True, patience=self.patience, timeout=120)

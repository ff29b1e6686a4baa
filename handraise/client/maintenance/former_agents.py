"""The client's calls for agents that have left the config."""

from handraise.client.transport import Transport, segment
from handraise.core.maintenance.former_agents import CarriedOver, FormerAgent


class FormerAgents(Transport):
    async def former_agents(self) -> list[FormerAgent]:
        """The names that are not in the config and still hold something."""
        return await self.listed("/former-agents", FormerAgent)

    async def carry_over(self, old: str, new: str) -> CarriedOver:
        """After a rename, move all that the old name holds to the new one."""
        path = f"/former-agents/{segment(old)}/carry-over"
        return await self.fetch(CarriedOver, "POST", path, {"to": new}, person=True, timeout=600)

    async def drop_agent(self, name: str) -> FormerAgent:
        """Cancel a former agent's open requests, and delete what it learned. Returns what it held."""
        return await self.fetch(FormerAgent, "DELETE", f"/former-agents/{segment(name)}", person=True, timeout=600)

"""Sending tool calls and running each once, and the decisions that outlast a review."""

import uuid
from typing import Any, Literal, cast

from handraise.client.replies import read
from handraise.client.requests import Requests
from handraise.client.transport import LONG_POLL, agent_path, deadline, poll_seconds, segment
from handraise.core.actions.action import Action, Claim, Place
from handraise.core.actions.grants import AcceptedRule, Grant, NextCall, Rejection, Suggestion
from handraise.core.actions.limits import LimitUse
from handraise.core.actions.listing import Listing
from handraise.core.drafting.prompt import Context
from handraise.core.rules import Rule, ToolRules


class Actions(Requests):
    conversation: str | None = None
    """The conversation of tool calls that name neither a conversation nor an id."""

    async def act(
        self,
        agent: str,
        tool: str,
        arguments: dict[str, Any],
        *,
        id: str | None = None,
        conversation: str | None = None,
        query: str | None = None,
        context: Context | dict[str, Any] | None = None,
        metadata: dict[str, Any] | None = None,
        parameters: dict[str, Any] | None = None,
        call_id: str | None = None,
        place: Place | dict[str, Any] | None = None,
        listing: Listing | dict[str, Any] | None = None,
        timeout: str | None = None,
        claim: Claim | None = None,
        wait: float | None = None,
        or_held: bool = False,
    ) -> Action:
        """Ask whether a tool call may run, and wait for the outcome. If it is `allowed`, `claim` it.

        With `claim`, a call that a rule or a grant allows at once is claimed in the same step, and `run_now` is true.
        With `wait`, it returns after that many seconds at most, possibly with `status` not yet "done".
        With `or_held`, it also returns as soon as the call is waiting for a person.
        """
        body = {
            "tool": tool,
            "arguments": arguments,
            "id": id,
            "conversation": conversation or (None if id else self.conversation),
            "query": query,
            "context": context,
            "metadata": metadata,
            "parameters": parameters,
            "call_id": call_id,
            "place": place,
            "listing": listing,
            "timeout": timeout,
            "claim": claim and claim.model_dump() | {"key": claim.key or uuid.uuid4().hex},
        }
        end = deadline(wait)
        params = {"wait": poll_seconds(end), "until": "held"}
        action = await self.start(agent_path(agent, "actions"), body, params=params)
        return cast(Action, await self._follow(action, end, or_held=or_held))

    async def rejoin(self, id: str, *, or_held: bool = False) -> Action:
        """Wait as `act` does, for an action that was sent before."""
        return cast(Action, await self._follow(await self.get(id), deadline(None), or_held=or_held))

    async def claim(
        self, id: str, *, lease: float | None = None, reports: bool = True, key: str | None = None
    ) -> Action:
        """Take an action's one run, and run the tool on the `arguments` returned. Raises `Conflict` if it must not run.

        With no result or `heartbeat` for `lease` seconds, the run is `unknown`. `reports=False` promises no result.
        """
        body = {"key": key or uuid.uuid4().hex, "lease": lease, "reports": reports}
        return await self.fetch(Action, "POST", f"/requests/{segment(id)}/claim", body, patience=self.patience)

    async def heartbeat(self, id: str) -> None:
        """Say that a claimed action is still running."""
        await self.call("POST", f"/requests/{segment(id)}/heartbeat")

    async def report(self, id: str, result: Any = None, *, error: str | None = None, unknown: bool = False) -> Action:
        """Record what a claimed action returned or raised, or with `unknown` that there is no telling."""
        body = {"result": result, "error": error} | ({"unknown": True} if unknown else {})
        return await self.fetch(Action, "POST", f"/requests/{segment(id)}/result", body, patience=self.patience)

    async def pause(self, id: str, key: str) -> Action:
        """Give up the claim that was made with this `key`, because the tool waits. One more claim lets it go on."""
        body = {"paused": True, "key": key}
        return await self.fetch(Action, "POST", f"/requests/{segment(id)}/result", body, patience=self.patience)

    async def result(self, id: str) -> Action:
        """The action once no runner is at work on it."""
        while True:
            path, params = f"/requests/{segment(id)}/result", {"wait": LONG_POLL}
            action = await self.fetch(Action, "GET", path, params=params, timeout=LONG_POLL + 30)
            if action.run != "claimed" or action.due is None:
                return action

    async def tool_rules(self, agent: str) -> ToolRules:
        """The config's rules for an agent's tools, with the accepted `deny` rules."""
        found = await self.call("GET", agent_path(agent, "tools"))
        # An accepted rule may hide one of the config's, which would be a mistake within a config.
        denied = [read(Rule, rule) for rule in found.pop("deny")]
        return read(ToolRules, found).model_copy(update={"deny": denied})

    async def limits(self, *, agent: str | None = None) -> list[LimitUse]:
        """How full each limit is."""
        return await self.listed("/limits", LimitUse, agent=agent)

    async def grants(self, *, agent: str | None = None) -> list[Grant]:
        """The grants in force, newest first."""
        return await self.listed("/grants", Grant, agent=agent)

    async def revoke_grant(self, id: str) -> NextCall:
        """End a grant, and learn whether another grant or a rule still lets its call run."""
        return await self._undo(f"/grants/{segment(id)}")

    async def _undo(self, path: str) -> NextCall:
        then = await self.fetch(NextCall, "GET", f"{path}/next-call", person=True)
        await self.call("DELETE", path, person=True)
        return then

    async def rejections(self, *, agent: str | None = None) -> list[Rejection]:
        """The rejections that stand, newest first."""
        return await self.listed("/rejections", Rejection, agent=agent)

    async def lift_rejection(self, id: str) -> NextCall:
        """Lift a rejection, and learn whether the next such call is asked about or runs unseen."""
        return await self._undo(f"/rejections/{segment(id)}")

    async def suggestions(self, *, agent: str | None = None) -> list[Suggestion]:
        """The tool rules that recent decisions suggest."""
        return await self.listed("/suggestions", Suggestion, agent=agent)

    async def accept_rule(self, agent: str, tool: str, effect: Literal["allow", "deny"]) -> AcceptedRule:
        """Put a suggested rule in force. Raises `Conflict` if the decisions no longer suggest it."""
        body = {"tool": tool, "effect": effect}
        return await self.fetch(AcceptedRule, "POST", agent_path(agent, "rules"), body, person=True)

    async def rules(self, *, agent: str | None = None) -> list[AcceptedRule]:
        """The rules that people accepted."""
        return await self.listed("/rules", AcceptedRule, agent=agent)

    async def remove_rule(self, id: int) -> None:
        """Take an accepted rule out of force."""
        await self.call("DELETE", f"/rules/{segment(id)}", person=True)

"""The client's calls for learning runs, versions and spot checks."""

from typing import Any

from pydantic import TypeAdapter

from handraise.client.examples import Examples, agent_path
from handraise.client.transport import segment
from handraise.core.policy import Diff, PolicyVersion
from handraise.core.report import Report
from handraise.core.review import Choice
from handraise.core.spot_check import CheckState, ProofStanding, SpotCheck
from handraise.core.suggestions import Suggestion

_VERSION = TypeAdapter(PolicyVersion)
_REPORT = TypeAdapter(Report)
_SUGGESTION = TypeAdapter(Suggestion)
_CHECK = TypeAdapter(SpotCheck)
# Shorter than the idle limit of most proxies.
_WAIT = {"wait": 20}


class Learning(Examples):
    async def learn(self, agent: str) -> Report:
        """Run learning now, and wait for its report."""
        report = Report.model_validate(await self.call("POST", agent_path(agent, "learn"), params=_WAIT, person=True))
        while report.outcome == "running":
            path = agent_path(agent, "runs", report.id)
            report = Report.model_validate(await self.call("GET", path, params=_WAIT, person=True))
        return report

    async def learning_runs(self, agent: str, *, limit: int = 20) -> list[Report]:
        """The latest learning runs, newest first."""
        page = await self.call("GET", agent_path(agent, "runs"), params={"limit": limit}, person=True)
        return [_REPORT.validate_python(item) for item in page["items"]]

    async def learning_run(self, agent: str, run: int) -> Report:
        return Report.model_validate(await self.call("GET", agent_path(agent, "runs", run), person=True))

    async def policies(self, agent: str) -> list[PolicyVersion]:
        """Every version, newest first."""
        return [version async for version in self.pages(agent_path(agent, "policies"), _VERSION)]

    async def policy(self, agent: str, version: int | None = None) -> PolicyVersion:
        """One version, by default the active one."""
        path = agent_path(agent, "policies", "active" if version is None else version)
        return PolicyVersion.model_validate(await self.call("GET", path, person=True))

    async def diff(self, agent: str, version: int, against: int | None = None) -> Diff:
        """What `version` changes from `against`, by default the version that it was made from."""
        path = agent_path(agent, "policies", version, "diff")
        return Diff.model_validate(await self.call("GET", path, params={"against": against}, person=True))

    async def activate(self, agent: str, version: int, reason: str = "") -> PolicyVersion:
        """Promote a candidate, or go back to a version that was active before."""
        return await self._new_standing(agent_path(agent, "policies", version, "activate"), {"reason": reason})

    async def roll_back(self, agent: str, reason: str = "") -> PolicyVersion:
        """Go back to the version that the active one was made from."""
        return await self._new_standing(agent_path(agent, "rollback"), {"reason": reason})

    async def discard(self, agent: str, version: int, reason: str = "") -> PolicyVersion:
        """Turn down a waiting candidate, and set aside the examples that it would have added."""
        return await self._new_standing(agent_path(agent, "policies", version, "discard"), {"reason": reason})

    async def gate_suggestions(self, agent: str) -> list[Suggestion]:
        return [found async for found in self.pages(agent_path(agent, "suggestions"), _SUGGESTION)]

    async def accept_gate_suggestion(self, agent: str, id: str) -> PolicyVersion:
        """Make and activate a version with this change to the gate."""
        return await self._new_standing(agent_path(agent, "suggestions", "accept"), {"id": id})

    async def _new_standing(self, path: str, body: dict[str, str]) -> PolicyVersion:
        return PolicyVersion.model_validate(await self.call("POST", path, body, person=True))

    async def proof(self, agent: str, version: int | None = None) -> ProofStanding:
        """The threshold and error rate that spot checks show, by default for the active version."""
        found = await self.call("GET", agent_path(agent, "proof"), params={"version": version}, person=True)
        return ProofStanding.model_validate(found)

    async def spot_checks(self, *, agent: str | None = None, state: CheckState = "open") -> list[SpotCheck]:
        """Oldest first."""
        return [check async for check in self.pages("/spot-checks", _CHECK, agent=agent, state=state)]

    async def spot_check(self, id: int) -> SpotCheck:
        return SpotCheck.model_validate(await self.call("GET", f"/spot-checks/{segment(id)}", person=True))

    async def decide_spot_check(
        self, id: int, decision: Choice, reasoning: str = "", *, answer: str | None = None, **more: Any
    ) -> SpotCheck:
        """`approve` says that the draft is right. `more` takes `teach` and `example`."""
        body = {"decision": decision, "reasoning": reasoning, "answer": answer, **more}
        path = f"/spot-checks/{segment(id)}/decision"
        return SpotCheck.model_validate(await self.call("POST", path, body, person=True))

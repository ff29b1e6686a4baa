"""The client's calls for learning runs, versions and spot checks."""

from typing import Any

from handraise.client.learning.examples import Examples
from handraise.client.replies import read
from handraise.client.transport import agent_path, segment
from handraise.core.errors import Conflict
from handraise.core.learning.policy import Diff, PolicyVersion
from handraise.core.learning.report import Report
from handraise.core.learning.spot_check import CheckState, ProofStanding, SpotCheck
from handraise.core.learning.suggestions import Suggestion
from handraise.core.reviews import Choice
from handraise.core.structured.values import GivenAnswer

# Shorter than the idle limit of most proxies.
_WAIT = {"wait": 20}


def _activation_path(agent: str, version: int | None) -> str:
    return agent_path(agent, "rollback") if version is None else agent_path(agent, "policies", version, "activate")


class Learning(Examples):
    async def learn(self, agent: str) -> Report:
        """Run learning now, and wait for its report."""
        report = await self.fetch(Report, "POST", agent_path(agent, "learn"), params=_WAIT, person=True)
        return await self._ended(report)

    async def _ended(self, report: Report) -> Report:
        while report.outcome == "running":
            path = agent_path(report.agent, "runs", report.id)
            report = await self.fetch(Report, "GET", path, params=_WAIT, person=True)
        return report

    async def learning_runs(self, agent: str, *, limit: int = 20) -> list[Report]:
        """The latest learning runs, newest first."""
        page = await self.call("GET", agent_path(agent, "runs"), params={"limit": limit}, person=True)
        return [read(Report, item) for item in page["items"]]

    async def learning_run(self, agent: str, run: int) -> Report:
        """The report of one learning run."""
        return await self.fetch(Report, "GET", agent_path(agent, "runs", run), person=True)

    async def policies(self, agent: str) -> list[PolicyVersion]:
        """Every version, newest first."""
        return await self.listed(agent_path(agent, "policies"), PolicyVersion)

    async def policy(self, agent: str, version: int | None = None) -> PolicyVersion:
        """One version, by default the active one."""
        path = agent_path(agent, "policies", "active" if version is None else version)
        return await self.fetch(PolicyVersion, "GET", path, person=True)

    async def diff(self, agent: str, version: int, against: int | None = None) -> Diff:
        """What `version` changes from `against`, by default the version that it was made from."""
        path = agent_path(agent, "policies", version, "diff")
        return await self.fetch(Diff, "GET", path, params={"against": against}, person=True)

    async def preview(self, agent: str, version: int | None = None) -> Diff:
        """What activating `version` would add and undo. With no version, what a rollback would."""
        return await self.fetch(Diff, "GET", _activation_path(agent, version), person=True)

    async def activate(
        self, agent: str, version: int, reason: str = "", *, active: int | None = None, force: bool = False
    ) -> PolicyVersion:
        """Promote a candidate, or go back to what a version learned. Raises `Conflict` if that fails a case.

        `active` is the `before` of a preview. `force` goes back without running the `must_pass` cases.
        """
        body = {"reason": reason, "active": active, "force": force}
        return await self._activated(agent, _activation_path(agent, version), body)

    async def roll_back(
        self, agent: str, reason: str = "", *, active: int | None = None, force: bool = False
    ) -> PolicyVersion:
        """Undo the last thing that was learned. What the config says stays."""
        body = {"reason": reason, "active": active, "force": force}
        return await self._activated(agent, _activation_path(agent, None), body)

    async def discard(self, agent: str, version: int, reason: str = "") -> PolicyVersion:
        """Turn down a waiting candidate, and set aside the examples that it would have added."""
        path = agent_path(agent, "policies", version, "discard")
        return await self.fetch(PolicyVersion, "POST", path, {"reason": reason}, person=True)

    async def gate_suggestions(self, agent: str) -> list[Suggestion]:
        """The changes to the gate that the latest decisions speak for."""
        return await self.listed(agent_path(agent, "suggestions"), Suggestion)

    async def accept_gate_suggestion(self, agent: str, id: str) -> PolicyVersion:
        """Make and activate a version with this change to the gate."""
        return await self._activated(agent, agent_path(agent, "suggestions", "accept"), {"id": id})

    async def _activated(self, agent: str, path: str, body: object) -> PolicyVersion:
        try:
            return await self.fetch(PolicyVersion, "POST", path, body, params=_WAIT, person=True)
        except Conflict as refusal:
            if not (refusal.details.get("checking") and isinstance(run := refusal.details.get("run"), int)):
                raise
        report = await self._ended(await self.learning_run(agent, run))
        if report.outcome != "promoted":
            raise report.refusal()
        return await self.policy(agent, report.version)

    async def proof(self, agent: str, version: int | None = None) -> ProofStanding:
        """The threshold and error rate that spot checks show, by default for the active version."""
        path = agent_path(agent, "proof")
        return await self.fetch(ProofStanding, "GET", path, params={"version": version}, person=True)

    async def spot_checks(self, *, agent: str | None = None, state: CheckState = "open") -> list[SpotCheck]:
        """Spot checks, oldest first."""
        return await self.listed("/spot-checks", SpotCheck, agent=agent, state=state)

    async def spot_check(self, id: int) -> SpotCheck:
        """One spot check. It shows no score until it is decided."""
        return await self.fetch(SpotCheck, "GET", f"/spot-checks/{segment(id)}", person=True)

    async def decide_spot_check(
        self, id: int, decision: Choice, reasoning: str = "", *, answer: GivenAnswer | None = None, **more: Any
    ) -> SpotCheck:
        """`approve` says that the draft is right. `more` takes `teach` and `example`."""
        body = {"decision": decision, "reasoning": reasoning, "answer": answer, **more}
        path = f"/spot-checks/{segment(id)}/decision"
        return await self.fetch(SpotCheck, "POST", path, body, person=True)

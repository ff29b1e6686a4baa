"""Which agents there are."""

from fastapi import APIRouter

from handraise.api.auth import Anyone, Reviewer
from handraise.api.dependencies import TheBackend
from handraise.core.page import Page
from handraise.core.request import Kind
from handraise.core.summary import AgentSummary, DryRunReport
from handraise.store import dry_runs
from handraise.store.accounts import visibility

router = APIRouter(tags=["agents"])


@router.get("/agents")
async def list_agents(who: Anyone, backend: TheBackend) -> Page[AgentSummary]:
    """Each agent's name, options, schema and version, and the kinds of request that it takes."""
    found = []
    async with backend.store.read() as db:
        agents = backend.config.agents
        for name in visibility.agents_known_to(who, agents):
            agent, policy = agents[name], await backend.policy(db, name)
            able: dict[Kind, object] = {
                "answer": agent.drafter,
                "check": agent.judges and not agent.judges_locally,
                "action": True,
            }
            takes = [kind for kind, can in able.items() if can]
            shape = policy.spec.model_dump(include={"options", "schema"})
            reviewed = visibility.reviews_agent(who, backend.config.agents, name)
            found.append(
                AgentSummary(name=name, takes=takes, **shape, policy_version=policy.version, reviewed=reviewed)
            )
    return Page(items=found)


@router.get("/agents/{agent}/dry-runs")
async def report_dry_runs(agent: str, who: Reviewer, backend: TheBackend) -> DryRunReport:
    """How many requests with `dry_run` were released, and how many would have been held, by cause."""
    async with backend.store.read() as db:
        return await dry_runs.report(db, who, agent)

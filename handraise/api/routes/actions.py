"""Sending a tool call and running it once, and the decisions that outlast a review."""

from typing import Annotated

from fastapi import APIRouter, BackgroundTasks, Body, Path

from handraise.actions import allowed_ids, claims, lifecycle, limits, standing_decisions, undoing
from handraise.api.auth import Admin, AgentsAdmin, Anyone, Caller, Reviewer
from handraise.api.dependencies import Limit, TheBackend, Wait
from handraise.api.routes.requests import Until, get_request
from handraise.core.actions.action import Action, CallToRun, Claim, Report
from handraise.core.actions.grants import Acceptance, AcceptedRule, Grant, NextCall, Rejection, Suggestion
from handraise.core.actions.limits import LimitUse
from handraise.core.kinds import AnyRequest
from handraise.core.page import Page
from handraise.core.rules import ToolRules
from handraise.reviews.waiting import wait_for
from handraise.store.accounts import visibility
from handraise.store.actions import actions, grants, suggestions
from handraise.store.requests import RequestRow
from handraise.store.transaction import now

router = APIRouter(tags=["actions"])


@router.post("/agents/{agent}/actions", response_model=Action)
async def submit_action(
    agent: str,
    call: CallToRun,
    who: Caller,
    backend: TheBackend,
    later: BackgroundTasks,
    wait: Wait = 0,
    until: Until = "done",
) -> AnyRequest:
    """Ask whether a tool call may run. Once it may, claim it, unless you sent `claim` and `run_now` is true."""
    request, claimed = await lifecycle.submit(backend, agent, call, who.name, call.claim)
    if request.outcome == "released" and not request.detail.has_workflow:
        later.add_task(allowed_ids.leave, backend, request.id)
    if claimed:
        return claims.to_run(request)
    if wait and request.status != "done":
        return await get_request(request.id, who, backend, wait, until)
    return request.shown()


@router.post("/requests/{id}/claim")
async def claim(id: str, who: Caller, backend: TheBackend, terms: Annotated[Claim | None, Body()] = None) -> Action:
    """200, once, with the `arguments` to run the tool on. Otherwise 409, and the tool must not run."""
    return claims.to_run(await lifecycle.claim(backend, id, who, terms or Claim()))


@router.post("/requests/{id}/heartbeat", status_code=204)
async def heartbeat(id: str, who: Caller, backend: TheBackend) -> None:
    """Say that a claimed action is still running, which renews its lease."""
    async with backend.store.write() as tx:
        await claims.renew(tx, await claims.take(tx, id, who))


@router.post("/requests/{id}/result")
async def record_result(id: str, report: Report, who: Caller, backend: TheBackend) -> Action:
    """Record what the claimed action returned or raised."""
    async with backend.store.write() as tx:
        return claims.shown(await claims.record(tx, await claims.take(tx, id, who), report))


def _not_running(request: RequestRow) -> bool:
    action = claims.shown(request)
    return action.run != "claimed" or action.due is None


@router.get("/requests/{id}/result")
async def get_result(id: str, who: Anyone, backend: TheBackend, wait: Wait = 0) -> Action:
    """The action, as soon as no runner is at work on it, or when the wait or the runner's lease ends."""
    action = claims.shown(await wait_for(backend, id, who, 0))
    if action.run == "claimed" and action.due:
        seconds = min(wait, (action.due - now()).total_seconds())
        action = claims.shown(await wait_for(backend, id, who, seconds, _not_running))
    return action


@router.get("/agents/{agent}/tools", response_model=None)
async def get_tool_rules(agent: str, who: Anyone, backend: TheBackend) -> ToolRules:
    """The config's tool rules and the accepted `deny` rules, for a caller that sends only the calls that need it."""
    return await standing_decisions.tool_rules(backend, agent, who)


@router.get("/limits")
async def list_limits(who: Reviewer, backend: TheBackend, agent: str | None = None) -> Page[LimitUse]:
    """How full each limit in the config is, with its highest totals."""
    await claims.close_overdue(backend)
    return Page(items=await limits.in_use(backend, who, agent))


@router.get("/grants")
async def list_grants(
    who: Reviewer, backend: TheBackend, agent: str | None = None, cursor: str | None = None, limit: Limit = 100
) -> Page[Grant]:
    """The grants in force, newest first."""
    async with backend.store.read() as db:
        return await grants.live(db, who, agent=agent, cursor=cursor, limit=limit)


@router.get("/grants/{id}/next-call")
async def after_revoking(id: str, who: Reviewer, backend: TheBackend) -> NextCall:
    """What would become of the call that a grant was given with, if the grant were revoked."""
    return await undoing.next_call(backend, id, who, "grant")


@router.delete("/grants/{id}", status_code=204)
async def revoke_grant(id: str, who: Reviewer, backend: TheBackend) -> None:
    """End a grant. Another grant or a rule may still let its calls run."""
    await standing_decisions.revoke(backend, id, who)


@router.get("/rejections")
async def list_rejections(
    who: Reviewer, backend: TheBackend, agent: str | None = None, cursor: str | None = None, limit: Limit = 100
) -> Page[Rejection]:
    """The rejections that stand, newest first."""
    async with backend.store.read() as db:
        return await actions.rejections(db, who, agent=agent, cursor=cursor, limit=limit)


@router.get("/rejections/{id}/next-call")
async def after_lifting(id: str, who: Reviewer, backend: TheBackend) -> NextCall:
    """What would become of a rejected call, if the rejection were lifted."""
    return await undoing.next_call(backend, id, who, "rejection")


@router.delete("/rejections/{id}", status_code=204)
async def lift_rejection(id: str, who: Reviewer, backend: TheBackend) -> None:
    """The rules and grants decide the next such call, as they do any other."""
    await standing_decisions.lift(backend, id, who)


@router.get("/suggestions")
async def list_suggestions(who: Reviewer, backend: TheBackend, agent: str | None = None) -> Page[Suggestion]:
    """The tool rules that recent decisions suggest, best supported first."""
    async with backend.store.read() as db:
        found = await suggestions.suggestions(db, who, agent)
    return Page(items=[each for each in found if each.agent in backend.config.agents])


@router.post("/agents/{agent}/rules")
async def accept_rule(agent: str, chosen: Acceptance, who: Admin, backend: TheBackend) -> AcceptedRule:
    """Put a suggested rule in force. 409 if the decisions no longer suggest it."""
    return await standing_decisions.accept(backend, agent, chosen, who)


@router.get("/rules")
async def list_rules(who: Reviewer, backend: TheBackend, agent: str | None = None) -> Page[AcceptedRule]:
    """The rules that people accepted. The config's own rules are not listed."""
    async with backend.store.read() as db:
        found = [rule for rule in await suggestions.accepted(db) if agent in (None, rule.agent)]
    seen = [rule for rule in found if visibility.reviews_agent(who, backend.config.agents, rule.agent)]
    return Page(items=seen)


@router.delete("/rules/{id}", status_code=204)
async def remove_rule(id: Annotated[int, Path(ge=1, lt=2**63)], who: AgentsAdmin, backend: TheBackend) -> None:
    """Take an accepted rule out of force."""
    await standing_decisions.remove(backend, id, who)

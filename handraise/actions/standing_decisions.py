"""Decisions that outlast a review: undoing grants and rejections, and accepting suggested rules."""

import re

from handraise.core.accounts.identity import Identity
from handraise.core.actions.grants import Acceptance, AcceptedRule
from handraise.core.errors import Conflict, Forbidden, NotFound
from handraise.core.rules import Rule, ToolRules
from handraise.core.text import excerpt
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.accounts import visibility
from handraise.store.actions import actions, grants, suggestions


async def revoke(backend: Backend, id: str, who: Identity) -> None:
    async with backend.store.write() as tx:
        request = await requests.find(tx, id)
        if request is None or not request.is_reviewed_by(who) or not await grants.revoke(tx, id):
            raise grants.missing(id)
        requests.emit(tx, request, "grant.revoked", actor=who.name)


async def lift(backend: Backend, id: str, who: Identity) -> None:
    async with backend.store.write() as tx:
        request = await requests.find(tx, id)
        if request is None or not request.is_reviewed_by(who) or not await actions.lift(tx, request):
            raise actions.missing(id)
        if who.is_named(request.requester):
            raise Forbidden(f"{who.name} made this request, so someone else must lift its rejection.")
        requests.emit(tx, request, "rejection.lifted", actor=who.name)


async def accept(backend: Backend, agent: str, chosen: Acceptance, who: Identity) -> AcceptedRule:
    """Only a suggestion that still holds can be accepted. Any other rule belongs in the config."""
    async with backend.store.write() as tx:
        for suggestion in await suggestions.suggestions(tx, who, agent):
            wanted = (suggestion.tool, suggestion.effect) == (chosen.tool, chosen.effect)
            if wanted and await suggestions.accept(tx, suggestion, who.name):
                tx.emit("rule.accepted", agent=agent, actor=who.name, data=suggestion.model_dump(mode="json"))
        rule = await suggestions.rule_for(tx, agent, chosen.tool)
        if rule is None or rule.effect != chosen.effect:
            raise Conflict(f"The decisions on {agent} do not suggest a rule to {chosen.effect} {excerpt(chosen.tool)}.")
        return rule


async def remove(backend: Backend, id: int, who: Identity) -> None:
    async with backend.store.write() as tx:
        rule = await suggestions.remove(tx, id)
        if rule is None or not visibility.knows(who, rule.agent):
            raise NotFound(f"There is no accepted rule {id}.")
        tx.emit("rule.removed", agent=rule.agent, actor=who.name, data={"tool": rule.tool, "effect": rule.effect})


async def tool_rules(backend: Backend, agent: str, who: Identity) -> ToolRules:
    rules = backend.config.agent(agent).tools
    if who.role != "caller":
        visibility.require_agent(who, backend.config.agents, agent)
    async with backend.store.read() as db:
        denied = [rule for rule in await suggestions.accepted(db) if (rule.agent, rule.effect) == (agent, "deny")]
    # Any character that a glob would read, or refuse, becomes a wildcard: too wide only sends one call more.
    more = [Rule(tool=re.sub(r"[^\w-]", "?", rule.tool)) for rule in denied]
    return rules.model_copy(update={"deny": [*rules.deny, *more]})

"""What an agent that has left the config still holds: carrying it over to a new name, or dropping it."""

import logging

from handraise.actions import claims
from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict, NotFound
from handraise.core.learning.policy import Activating, Content
from handraise.core.learning.spans import members, spans_of
from handraise.core.maintenance.former_agents import CarriedOver, FormerAgent
from handraise.core.text import excerpt
from handraise.learning import activation, versions
from handraise.reviews import lifecycle as reviews
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.actions import counted_calls
from handraise.store.learning import counters, policies
from handraise.store.maintenance import former_agents
from handraise.store.transaction import Transaction

log = logging.getLogger(__name__)


async def listed(backend: Backend) -> list[FormerAgent]:
    """Those that hold anything."""
    async with backend.store.read() as db:
        found = [
            await former_agents.holdings(db, name)
            for name in await former_agents.names(db)
            if name not in backend.config.agents
        ]
    return [agent for agent in found if agent.holdings()]


async def announce(backend: Backend) -> None:
    for agent in await listed(backend):
        log.warning("%s", agent.advice())


async def _take(backend: Backend, tx: Transaction, name: str, *others: str) -> tuple[FormerAgent, list[str]]:
    """Lock a former agent and its open requests, and end what it was learning."""
    await backend.hold_config(tx)
    if name in backend.config.agents:
        raise Conflict(f"The agent {name!r} is in the config. Rename or remove it there first, and start again.")
    for other in others:
        backend.config.agent(other)
    ids = await former_agents.lock_open_requests(tx, name)
    for each in sorted((name, *others)):
        await tx.lock(f"policies:{each}")
    if name not in await former_agents.names(tx):
        raise NotFound(f"Nothing is stored under the name {excerpt(name)!r}. `handraise agent list` shows what is.")
    for each in (name, *others):  # What processes have in memory no longer holds.
        for counter in ("activations", "withdrawals", "evidence"):
            await counters.bump(tx, each, counter)
    return await former_agents.holdings(tx, name), ids


async def carry_over(backend: Backend, old: str, new: str, who: Identity, wait: float) -> CarriedOver:
    """What was learned under both names becomes a candidate, which is promoted like any other."""
    reason, candidate, note = f"{who.name} carried over what {old!r} had learned.", None, ""
    async with backend.store.write() as tx:
        held, _ = await _take(backend, tx, old, new)
        if waiting := await policies.waiting(tx, old):
            await policies.drop(tx, waiting, "superseded", who.name, reason)
        last, mine = await policies.active_version(tx, old), await policies.get(tx, new)
        theirs = await policies.get(tx, new, last + await former_agents.move(tx, old, new))
        await counted_calls.catch_up(tx)
        both = Content(
            spec=mine.spec,
            examples=spans_of(members(theirs.examples) | members(mine.examples)),
            lessons=[*theirs.lessons, *mine.lessons],
            tuning=theirs.tuning.joined(mine.tuning),
            fitted_gate=mine.fitted_gate or theirs.under(mine.spec).fitted_gate,
        ).under(await policies.configured(tx, new))
        if not both.holds_the_same(mine):
            base = mine.version if mine.has_learned else theirs.version
            candidate = await policies.add(tx, new, both, actor=who.name, reason=reason, base=base)
        tx.emit("agent.carried_over", agent=new, actor=who.name, data=held.model_dump())
    if candidate:
        try:
            await activation.activate(backend, new, candidate.version, who, Activating(reason=reason), wait)
        except Conflict as refusal:
            note = f"What it learned waits as version {candidate.version}. {refusal.message}"
    async with backend.store.read() as db:
        return CarriedOver(moved=held, active=await versions.shown(db, await policies.get(db, new)), note=note)


async def drop(backend: Backend, name: str, who: Identity) -> FormerAgent:
    reason = f"{who.name} dropped the agent {name!r}."
    async with backend.store.write() as tx:
        held, ids = await _take(backend, tx, name)
        for id in ids:
            request = await requests.lock(tx, id)
            if request.status == "done":
                await claims.lapse(tx, request, reason)
            else:
                await reviews.wake(backend, tx, await reviews.close(tx, request, actor=who.name, reason=reason))
        # An agent that is given this name later starts with nothing learned.
        blank = Content(spec=await policies.configured(tx, name))
        policy = await policies.add(tx, name, blank, actor=who.name, reason=reason)
        await policies.activate(tx, policy, who.name, reason)
        await former_agents.drop(tx, name)
        tx.emit("agent.dropped", agent=name, actor=who.name, data=held.model_dump())
    return held

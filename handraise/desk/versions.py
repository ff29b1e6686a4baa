"""What a person does with versions: look, compare, promote, roll back, discard, and accept a change to the gate."""

import asyncio
from collections.abc import Iterator
from difflib import unified_diff
from typing import Any

from handraise.backend import Backend
from handraise.core.errors import Conflict
from handraise.core.identity import Identity
from handraise.core.policy import WAITING, Change, Content, Diff, Policy, PolicyVersion
from handraise.core.spans import members, size, spans_of
from handraise.core.suggestions import Decided, Suggestion, suggest
from handraise.core.text import excerpt
from handraise.desk import triggers
from handraise.store import counters, examples, lessons, policies, spot_checks
from handraise.store.policies import PolicyRow
from handraise.store.transaction import Reader, Transaction

_SHOWN = 100
_DECISIONS = 1000


async def shown(db: Reader, policy: PolicyRow) -> PolicyVersion:
    learned = {"examples": size(policy.examples), "lessons": await lessons.some(db, policy.agent, policy.lessons)}
    return PolicyVersion.model_validate(vars(policy) | learned)


async def diff(db: Reader, before: Policy, after: Policy) -> Diff:
    agent = after.agent
    had, has = members(before.examples), members(after.examples)
    old, new = (dict(_settings(side.spec.model_dump(exclude={"system_prompt"}))) for side in (before, after))
    old_prompt, new_prompt = (side.spec.system_prompt.splitlines() for side in (before, after))
    return Diff(
        before=before.version,
        after=after.version,
        settings=[
            Change(setting=k, before=old.get(k), after=new.get(k)) for k in old | new if old.get(k) != new.get(k)
        ],
        prompt=list(unified_diff(old_prompt, new_prompt, lineterm=""))[2:],
        lessons_added=await lessons.some(db, agent, [id for id in after.lessons if id not in before.lessons]),
        lessons_removed=await lessons.some(db, agent, [id for id in before.lessons if id not in after.lessons]),
        examples_added=await examples.some(db, agent, sorted(has - had)[-_SHOWN:]),
        examples_removed=await examples.some(db, agent, sorted(had - has)[-_SHOWN:]),
        examples_added_count=len(has - had),
        examples_removed_count=len(had - has),
    )


def _settings(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield from _settings(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


async def make_active(backend: Backend, tx: Transaction, policy: PolicyRow, actor: str, reason: str) -> PolicyRow:
    policy = await policies.activate(tx, policy, actor, reason)
    if policy.spec.gate.max_error is not None:
        tx.afterwards.append(lambda: triggers.nudge(backend, policy.agent, "proof"))
    return policy


async def activate(backend: Backend, agent: str, version: int | None, who: Identity, reason: str) -> PolicyVersion:
    """Promote or roll back. With no version, go back to the one that the active one was made from."""
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        active = await policies.get(tx, agent)
        if version is None and active.base is None:
            raise Conflict(f"Version {active.version} is the first, so there is none to go back to.")
        policy = await policies.get(tx, agent, active.base if version is None else version)
        if policy.status in ("superseded", "discarded"):
            raise Conflict(
                f"Version {policy.version} was {policy.status} before it went live, so its check no longer holds. "
                f"Run `handraise learn {agent}` for a new candidate."
            )
        if policy.status != "active":
            did = "rolled back to" if policy.version < active.version else "promoted"
            policy = await make_active(backend, tx, policy, who.name, reason or f"{who.name} {did} it.")
        return await shown(tx, policy)


async def discard(backend: Backend, agent: str, version: int, who: Identity, reason: str) -> PolicyVersion:
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        policy, active = await policies.get(tx, agent, version), await policies.get(tx, agent)
        if policy.status not in WAITING:
            raise Conflict(
                f"Version {version} is {policy.status.replace('_', ' ')}. Only a candidate can be discarded."
            )
        its_own = spans_of(members(policy.examples) - members(active.examples))
        await examples.move(tx, agent, its_own, "set_aside", f"{who.name} discarded version {version}.")
        await counters.bump(tx, agent, "activations")  # A run in progress holds the same examples.
        return await shown(tx, await policies.drop(tx, policy, "discarded", who.name, reason or "It was turned down."))


async def suggestions(backend: Backend, agent: str) -> list[Suggestion]:
    async with backend.store.read() as db:
        gate = (await backend.policy(db, agent)).spec.gate
        # A gate that was chosen by looking at the pool could not be proven by it.
        rows = await spot_checks.latest_decisions(db, agent, _DECISIONS, with_pool=gate.max_error is None)
    decided = [
        Decided(row["query"], row["score"], row.get("verdict", {}).get("sensitive", []), row["decision"] != "approve")
        for row in rows
    ]
    return await asyncio.to_thread(suggest, gate, decided)


async def accept(backend: Backend, agent: str, id: str, who: Identity) -> PolicyVersion:
    async with backend.store.read() as db:
        activations = (await counters.read(db, agent)).activations
    suggestion = next((found for found in await suggestions(backend, agent) if found.id == id), None)
    if suggestion is None:
        raise Conflict(f"The decisions do not suggest {excerpt(id)!r} now. List the suggestions again.")
    async with backend.store.write() as tx:
        if (await counters.lock(tx, agent)).activations != activations:
            raise Conflict("The active version has just changed. List the suggestions again.")
        active = await policies.get(tx, agent)
        reason = f"{who.name} accepted {suggestion.id}. {suggestion.reason}"
        content = _with(active, suggestion)
        policy = await policies.add(tx, agent, content, "candidate", actor=who.name, reason=reason, base=active.version)
        return await shown(tx, await make_active(backend, tx, policy, who.name, reason))


def _with(policy: Policy, suggestion: Suggestion) -> Content:
    if suggestion.kind == "threshold":
        return policy.tune("certainty", suggestion.threshold)
    others = [topic for topic in policy.spec.gate.sensitive if topic != suggestion.topic]
    return policy.tune("sensitive", [*others, suggestion.topic] if suggestion.kind == "add_topic" else others)

"""What a person does with versions: look, compare and discard, and the changes to the gate that are suggested."""

import asyncio
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from difflib import unified_diff
from typing import Any

from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict
from handraise.core.learning.policy import WAITING, Change, Content, Diff, Policy, PolicyVersion, Spec
from handraise.core.learning.spans import members, size
from handraise.core.learning.suggestions import Decided, Suggestion, suggest
from handraise.core.learning.tuning import Tuned
from handraise.runtime.backend import Backend
from handraise.store.learning import counters, examples, lessons, policies, spot_checks
from handraise.store.learning.policies import PolicyRow
from handraise.store.transaction import Reader

_SHOWN = 100
_DECISIONS = 1000


async def shown(db: Reader, policy: PolicyRow) -> PolicyVersion:
    return (await all_shown(db, policy.agent, [policy]))[0]


async def all_shown(db: Reader, agent: str, given: Iterable[PolicyRow]) -> list[PolicyVersion]:
    usable, found = sorted(await examples.ids_in(db, agent, "new", "active", "set_aside")), []
    for policy in given:
        learned = {
            "examples": size(policy.examples),
            "examples_in_use": sum(
                bisect_right(usable, last) - bisect_left(usable, first) for first, last in policy.examples
            ),
            "lessons": await lessons.some(db, agent, policy.lessons),
        }
        found.append(PolicyVersion.model_validate(vars(policy) | learned))
    return found


async def diff(db: Reader, before: Policy, after: Policy) -> Diff:
    agent = after.agent
    had, has = members(before.examples), members(after.examples)
    old, new = (dict(_settings(_compared(side))) for side in (before, after))
    old_prompt, new_prompt = (side.spec.system_prompt.splitlines() for side in (before, after))
    return Diff(
        before=before.version,
        after=after.version,
        settings=[
            Change(setting=k, before=old.get(k), after=new.get(k)) for k in old | new if old.get(k) != new.get(k)
        ],
        prompt=list(unified_diff(old_prompt, new_prompt, lineterm=""))[2:],
        lessons_added=await lessons.only_in(db, after, before),
        lessons_removed=await lessons.only_in(db, before, after),
        examples_added=await examples.some(db, agent, sorted(has - had)[-_SHOWN:]),
        examples_removed=await examples.some(db, agent, sorted(had - has)[-_SHOWN:]),
        examples_added_count=len(has - had),
        examples_removed_count=len(had - has),
    )


def _compared(policy: Policy) -> dict[str, Any]:
    fitted = policy.fitted_gate.model_dump(exclude={"typical"}) if policy.fitted_gate else {}
    return policy.spec.model_dump(exclude={"system_prompt"}) | {"fitted_gate": fitted}


def _settings(values: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in values.items():
        yield from _settings(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


async def discard(backend: Backend, agent: str, version: int, who: Identity, reason: str) -> PolicyVersion:
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        policy = await policies.get(tx, agent, version)
        if policy.status not in WAITING:
            raise Conflict(
                f"Version {version} is {policy.status.replace('_', ' ')}. Only a candidate can be discarded."
            )
        return await shown(tx, await policies.discard(tx, policy, who.name, reason or "It was turned down."))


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


def with_suggestion(policy: Policy, config: Spec, suggestion: Suggestion) -> Content:
    if suggestion.threshold is not None and suggestion.kind == "threshold":
        certainty = Tuned[float](value=suggestion.threshold, in_place_of=config.gate.certainty)
        return policy.under(config, policy.tuning.model_copy(update={"certainty": certainty}))
    assert suggestion.topic is not None
    return policy.under(config, policy.tuning.with_topic(suggestion.topic, sensitive=suggestion.kind == "add_topic"))

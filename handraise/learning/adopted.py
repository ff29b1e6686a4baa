"""Keeping past answers that people have marked as evidence, and removing them again."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from handraise.core.learning.labels import Adopted, Labelled, lot_of, teaches
from handraise.core.learning.policy import Policy
from handraise.learning import fitted_gates
from handraise.runtime.backend import Backend
from handraise.store.learning import counters, gate_state, labels, policies
from handraise.store.transaction import Reader, Transaction, now

_AT_ONCE = 500


async def add(backend: Backend, policy: Policy, rows: Sequence[Labelled], *, source: str, actor: str) -> Adopted:
    """`policy` is the version that judged them. A known row changes only if it was judged or marked anew."""
    agent, behaviour = policy.agent, policy.behaviour()
    unique = list({lot_of(row.key): row for row in rows}.items())
    shared = {"source": source, "behaviour": behaviour, "judging": policy.spec.judging(), "at": now()}
    new: list[dict[str, Any]] = []
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        for start in range(0, len(unique), _AT_ONCE):
            batch = dict(unique[start : start + _AT_ONCE])
            known = await labels.known(tx, agent, batch)
            offered: Iterable[dict[str, Any]] = (
                shared
                | {"key": key, "in_pool": not teaches(row.key), "wrong": not row.acceptable}
                | {"releasable": row.releasable, "inputs": row.inputs}
                for key, row in batch.items()
            )
            # The inputs count, since a scorer or a model can change behind its name.
            changed = [row for row in offered if not _is_kept(row, known.get(row["key"]))]
            if changed:
                await labels.put_adopted(tx, agent, changed)
            new += changed
        pool = sum(row["in_pool"] for row in new)
        added = Adopted(teaching=len(new) - pool, pool=pool, known=len(rows) - len(new))
        if new:
            await counters.bump(tx, agent, "evidence")
            tx.emit("labels.adopted", agent=agent, actor=actor, data={"source": source, **added.model_dump()})
    return added


def _is_kept(row: Mapping[str, Any], known: Mapping[Any, Any] | None) -> bool:
    return known is not None and all(row[name] == value for name, value in known.items())


async def remove(backend: Backend, agent: str, *, actor: str, source: str | None = None) -> int:
    async with backend.store.write() as tx:
        if removed := await take_back(tx, agent, actor, source):
            tx.emit("labels.removed", agent=agent, actor=actor, data={"source": source, "rows": removed})
    return removed


async def take_back(tx: Transaction, agent: str, actor: str, source: str | None) -> int:
    """All of them, or one source's. A fitted gate that they may have taught goes too, until a run fits another."""
    await counters.lock(tx, agent)
    taught = (await labels.count_adopted(tx, agent, source)).teaching
    if removed := await labels.remove_adopted(tx, agent, source):
        await counters.bump(tx, agent, "evidence")
    if taught:
        await gate_state.change(tx, agent, latest_fit=None)
        active, reason = await policies.get(tx, agent), "Rows that taught the fitted gate were removed."
        if active.fitted_gate:
            await fitted_gates.activate(tx, active, None, actor, reason)
        elif (waiting := await policies.waiting(tx, agent)) and waiting.fitted_gate:
            await policies.drop(tx, waiting, "superseded", actor, reason)
    return removed


async def count_among(db: Reader, agent: str, keys: Sequence[str]) -> int:
    """How many of the rows with these keys are adopted."""
    lots = [lot_of(key) for key in keys]
    known = await labels.known(db, agent, lots)
    return sum(lot in known for lot in lots)

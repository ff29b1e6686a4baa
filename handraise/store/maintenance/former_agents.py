"""Counting, moving and deleting what is stored under an agent's name. Hold the agents' locks to change any of it."""

from typing import Any

from sqlalchemy import ColumnElement, Table, delete, func, insert, literal, select, update

from handraise.core.learning.candidate import Work
from handraise.core.learning.spans import shifted
from handraise.core.maintenance.former_agents import FormerAgent
from handraise.store.actions.grants import in_force
from handraise.store.learning import counters, policies
from handraise.store.tables import learning, metadata
from handraise.store.tables.accounts import tokens
from handraise.store.tables.actions import accepted_rules, counted_calls, grants
from handraise.store.tables.learning import cases, example_vectors, examples, learning_runs, lessons, spot_checks
from handraise.store.tables.requests import events, requests
from handraise.store.tables.subscriptions import subscriptions
from handraise.store.transaction import Reader, Transaction

_OPEN = (requests.c.status != "done") | (requests.c.detail["run"].as_string() == "unclaimed")


def _owned() -> list[Table]:
    """The log is left out: it says what happened, under the name of the time."""
    return [table for table in metadata.sorted_tables if "agent" in table.c and table is not events]


async def holdings(db: Reader, name: str) -> FormerAgent:
    async def count(table: Table, *where: ColumnElement[bool]) -> int:
        return int(await db.value(select(func.count()).select_from(table).where(table.c.agent == name, *where)))

    active = await policies.get(db, name)
    tuning = active.tuning
    settings = [*filter(None, (tuning.system_prompt, tuning.certainty)), *tuning.topics_added, *tuning.topics_dropped]
    counted = select(func.count(counted_calls.c.request.distinct())).where(counted_calls.c.agent == name)
    return FormerAgent(
        name=name,
        examples=await count(examples, examples.c.state != "withdrawn"),
        lessons=len(active.lessons),
        tuned_settings=len(settings),
        cases=await count(cases),
        accepted_rules=await count(accepted_rules),
        grants=await count(grants, in_force()),
        counted_calls=int(await db.value(counted)),
        open_requests=await count(requests, _OPEN),
    )


async def names(db: Reader) -> list[str]:
    """Every agent that has versions."""
    query = select(learning.policies.c.agent).distinct().order_by(learning.policies.c.agent)
    return [row["agent"] for row in await db.rows(query)]


async def lock_open_requests(tx: Transaction, name: str) -> list[str]:
    """Newest first, which puts a tool call before the answer that it is part of, as everywhere else."""
    query = select(requests.c.id).where(requests.c.agent == name, _OPEN).order_by(requests.c.seq.desc())
    return [row["id"] for row in await tx.rows(query.with_for_update())]


async def move(tx: Transaction, old: str, new: str) -> int:
    """Give `new` all that `old` has, numbered after its own. Returns what is added to the versions' numbers."""
    versions = learning.policies
    later = int(await tx.value(select(func.max(versions.c.version)).where(versions.c.agent == new)))
    more = (await counters.read(tx, new)).last_example
    await _move_examples(tx, old, new, more)

    for row in await tx.rows(select(lessons).where(lessons.c.agent == old)):
        sources = [id + more for id in row["examples"]]
        await tx.run(update(lessons).where(lessons.c.id == row["id"]).values(examples=sources))
    for row in await tx.rows(select(learning_runs).where(learning_runs.c.agent == old)):
        work = row["work"] and Work.model_validate(row["work"]).renumbered(versions=later, examples=more)
        kept = work and work.model_dump(exclude_defaults=True)
        await tx.run(update(learning_runs).where(learning_runs.c.id == row["id"]).values(work=kept))
    for row in await tx.rows(select(versions).where(versions.c.agent == old)):
        moved = {
            "agent": new,
            "version": row["version"] + later,
            "base": row["base"] and row["base"] + later,
            "status": "retired" if row["status"] == "active" else row["status"],
            "content": row["content"] | {"examples": shifted(row["content"]["examples"], more)},
        }
        await tx.run(update(versions).filter_by(agent=old, version=row["version"]).values(moved))

    # Where both names have one, that of the new name is the later.
    for table, key in ((accepted_rules, "tool"), (learning.reruns, "behaviour"), (learning.labels, "key")):
        other = table.alias()
        taken = select(other.c[key]).where(other.c.agent == new)
        await tx.run(delete(table).where(table.c.agent == old, table.c[key].in_(taken)))
    numbers: dict[Table, dict[str, Any]] = {
        requests: {"policy_version": requests.c.policy_version + later},
        spot_checks: {"version": spot_checks.c.version + later},
        cases: {"example": cases.c.example + more},
    }
    for table in _owned():
        await tx.run(update(table).where(table.c.agent == old).values(agent=new, **numbers.get(table, {})))
    for table in (tokens, subscriptions):  # What was kept to the old name is kept to the new one.
        for row in await tx.rows(select(table.c.id, table.c.agents)):
            if old in row["agents"]:
                renamed = sorted({*row["agents"], new} - {old})
                await tx.run(update(table).where(table.c.id == row["id"]).values(agents=renamed))
    await counters.bump(tx, new, "evidence")
    return later


async def _move_examples(tx: Transaction, old: str, new: str, more: int) -> None:
    """As new ones, until a version of `new` that holds them goes live."""
    await tx.run(update(examples).where(examples.c.agent == old, examples.c.state == "active").values(state="new"))
    for table in (examples, example_vectors):
        changed = {"agent": literal(new), "id": table.c.id + more}
        rows = select(*(changed.get(column.name, column) for column in table.c)).where(table.c.agent == old)
        await tx.run(insert(table).from_select(list(table.c), rows))
    await tx.run(delete(examples).where(examples.c.agent == old))
    await counters.change(tx, new, last_example=more + (await counters.read(tx, old)).last_example)


async def drop(tx: Transaction, name: str) -> None:
    """Its requests stay, and so do the versions that they name."""
    await counters.change(tx, name, gate=None)
    for table in reversed(_owned()):
        if table not in (requests, learning.policies):
            await tx.run(delete(table).where(table.c.agent == name))

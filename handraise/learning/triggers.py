"""What starts a learning run: a person, the schedule, enough new examples, or a change to what must be proven."""

import uuid
from typing import Literal

from handraise.core.accounts.identity import Identity
from handraise.core.agent import Agent
from handraise.core.errors import Conflict
from handraise.core.fields import parse_duration
from handraise.core.learning.candidate import Order
from handraise.runtime.backend import Backend
from handraise.store.learning import counters, learning_runs
from handraise.store.learning.counters import Counters
from handraise.store.learning.learning_runs import LearningRunRow
from handraise.store.transaction import Transaction

WORKFLOW = "learning"


def learns(agent: Agent) -> bool:
    return agent.judges and agent.learning.mode != "off"


def has_enough_new(agent: Agent, count: Counters) -> bool:
    enough = agent.learning.after_examples
    return learns(agent) and enough is not None and count.last_example - count.last_seen >= enough


async def start(backend: Backend, name: str, who: Identity) -> LearningRunRow:
    agent = backend.config.agent(name)
    if not agent.judges:
        raise Conflict(f"The agent {name!r} has only tool rules, so it has no answers to learn from.")
    if not learns(agent):
        raise Conflict(f'Learning is off for {name!r}. Set learning.mode to "auto" or "manual".')
    async with backend.store.write() as tx:
        run = await add_run(backend, tx, name, who)
    await backend.engine.start_now(WORKFLOW, Order(agent=name, key=run.workflow), id=run.workflow, what="the run")
    return run


async def add_run(backend: Backend, tx: Transaction, name: str, who: Identity) -> LearningRunRow:
    id = backend.engine.own_id(f"learn/{name}/{uuid.uuid4().hex}")
    return await learning_runs.add(tx, name, id, workflow=id, trigger="person", started_by=who.name)


async def nudge(backend: Backend, agent: str, trigger: Literal["examples", "proof"]) -> None:
    """Start a run, or have the one in progress look again when it ends. If this is lost, the schedule catches up."""
    engine = backend.engine
    starting = engine.client.start_workflow(
        WORKFLOW,
        Order(agent=agent, trigger=trigger),
        id=engine.own_id(f"learn/{agent}/{trigger}"),
        task_queue=engine.task_queue,
        start_signal="again",
    )
    await engine.attempt(starting, f"start learning for {agent}")


async def after_new_examples(backend: Backend, tx: Transaction, name: str) -> None:
    if (agent := backend.config.agents.get(name)) and has_enough_new(agent, await counters.read(tx, name)):
        tx.afterwards.append(lambda: nudge(backend, name, "examples"))


async def keep_schedules(backend: Backend) -> None:
    """Bring each agent's schedule in step with the config, and end those of agents that have left it."""
    async with backend.store.read() as db:
        names = await counters.names(db)
    for name in names:
        agent = backend.config.agents.get(name)
        if agent and learns(agent) and (every := parse_duration(agent.learning.every)):
            await backend.engine.schedule(f"learn/{name}", WORKFLOW, Order(agent=name, trigger="schedule"), every=every)
        else:
            await backend.engine.unschedule(f"learn/{name}")
        if agent and agent.gate.max_error is not None:
            await nudge(backend, name, "proof")  # A changed config is a version that has not met the pool.

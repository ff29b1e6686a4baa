"""Putting a config in force, for every process that shares the store."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from temporalio.service import RPCError

from handraise.config import Config
from handraise.core.accounts.identity import SYSTEM
from handraise.core.errors import ConfigError, Unavailable
from handraise.core.learning.policy import Spec
from handraise.runtime.backend import Backend
from handraise.store import configs
from handraise.store.actions import counted_calls
from handraise.store.learning import policies
from handraise.store.transaction import Reader, Transaction

log = logging.getLogger(__name__)

Following = Callable[[], Awaitable[None]]
"""Brings one part of a worker in step with the config in force. It is safe to repeat."""
_LOOK_EVERY = 2
_BY_NAME = ("agents", "notifications", "webhooks")


class Change(NamedTuple):
    """The config in force, and the parts of one config that another adds, changes and removes."""

    number: int
    added: list[str]
    changed: list[str]
    removed: list[str]


def _parts(recorded: dict[str, Any]) -> dict[str, Any]:
    named = {f"{table}.{name}": part for table in _BY_NAME for name, part in recorded.get(table, {}).items()}
    return named | {key: value for key, value in recorded.items() if key not in _BY_NAME}


async def compare(db: Reader, config: Config) -> Change:
    """How `config` differs from the one in force."""
    current = await configs.in_force(db)
    old, new = _parts(current["content"] if current else {}), _parts(config.recorded())
    changed = [key for key in new if key in old and new[key] != old[key]]
    added, removed = [key for key in new if key not in old], [key for key in old if key not in new]
    return Change(current["number"] if current else 0, added, changed, removed)


async def apply(tx: Transaction, config: Config) -> Change:
    """Put a checked config in force on purpose, even one that a later one had replaced."""
    await tx.lock(configs.LOCK)
    change = await compare(tx, config)
    # Only a secret may be new, which the store does not see. A new number has each worker read its own file again.
    await put_in_force(tx, config, again=True)
    return change._replace(number=change.number + 1)


async def put_in_force(tx: Transaction, config: Config, *, again: bool = False) -> None:
    """Running processes follow from their next call or step on. An agent that it changes gets a new version."""
    await tx.lock(configs.LOCK)
    current = await configs.in_force(tx)
    if again or current is None or current["digest"] != config.digest():
        number = await configs.add(tx, config.digest(), config.recorded())
        tx.emit("config.changed", actor=SYSTEM, data={"number": number, "agents": list(config.agents)})
        await counted_calls.catch_up(tx)
    for name, agent in sorted(config.agents.items()):
        await policies.load_config(tx, name, Spec.of(agent))


async def offer(backend: Backend, *, may_go_back: bool | str) -> None:
    """As a process starts, put its own config in force, unless a later one has replaced that.

    `may_go_back` says that such a config is meant. A digest says so only while that config is in force.
    """
    own = backend.own_config
    async with backend.store.write() as tx:
        await tx.lock(configs.LOCK)
        current, known = await configs.in_force(tx), await configs.number_of(tx, own.digest())
        if current is None or known in (None, current["number"]) or may_go_back in (True, current["digest"]):
            await put_in_force(tx, own)
        else:
            log.warning(
                "%s is config %d, and config %d has replaced it, so this process follows config %d. To go back on "
                "purpose, put `revision = %d` at the top of it and start again.",
                own.file or "The config of this process",
                known,
                current["number"],
                current["number"],
                max(current["number"], own.revision) + 1,
            )
    await backend.follow_config()


def _reread(backend: Backend) -> bool:
    """Take the secrets in this process's file, if it now says what is in force. Returns whether they are new."""
    if (path := backend.own_config.path) is None:
        return False
    with suppress(ConfigError):
        found = Config.load(path)
        if found != backend.own_config and found.digest() == backend.config.digest():
            backend.own_config = found
            return True
    return False


async def follow(backend: Backend, steps: list[Following], *, since: int) -> None:
    """Until it is cancelled, take the `steps` after each config that is later than `since`."""
    number, due = since, list[Following]()
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(backend.config_changed.wait(), _LOOK_EVERY)
        backend.config_changed.clear()
        await _succeeds(backend.follow_config)
        if number != backend.config_number:
            number, due, is_behind = backend.config_number, steps, True
        else:  # A mounted file may reach this machine a while after the command.
            is_behind = backend.config is not backend.own_config
        if is_behind and _reread(backend):
            backend.config, due = backend.own_config, steps
        due = [step for step in due if not await _succeeds(step)]


async def _succeeds(step: Following) -> bool:
    try:
        await step()
    except Exception as error:
        if not isinstance(error, Unavailable | RPCError):  # Mending reports an outage.
            log.warning("Following the config failed (%s), and will be tried again.", type(error).__name__)
        return False
    return True

"""Changing the config of a service that runs: checking a new one, and noticing that its file was saved."""

import asyncio
import importlib
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from pathlib import Path

from handraise.config import Config
from handraise.core.errors import ConfigError, HandraiseError
from handraise.drafting.named_models import NamedModels
from handraise.drafting.rule_functions import check_functions
from handraise.models.local.embedder import embedder
from handraise.notifications.senders import senders_of
from handraise.runtime import configs
from handraise.runtime.backend import Backend
from handraise.runtime.background import in_background
from handraise.runtime.configs import Change

log = logging.getLogger(__name__)

_LOOK_EVERY = 0.4


async def checked(config: Config) -> NamedModels:
    """Find every mistake that would keep a worker from using it."""
    importlib.invalidate_caches()  # A module may have been written a moment ago.
    models = NamedModels(config)
    check_functions(config)
    senders_of(config)
    for name, agent in config.agents.items():
        if agent.judges_locally and agent.judge.checklist:
            log.warning(
                "agents.%s: `local` scores by its vote alone, so the judge's rubric and checks are not used.", name
            )
    if any(agent.model == "local" or agent.judges_locally for agent in config.agents.values()):
        await asyncio.to_thread(embedder().embed, ["Fetch and load the model now, not during a request."])
    return models


async def load_checked(path: str | Path) -> Config:
    """A config that is to replace the one in force."""
    config = Config.load(path)
    if not config.model_fields_set:
        # A file that is cut off as it is written is valid TOML, and would remove every agent.
        raise ConfigError(f"{path} is empty.")
    await checked(config)
    return config


def _stamp(path: Path) -> object:
    """By its time too, so that saving it again tries again, as after a missing module is written."""
    try:
        return path.stat().st_mtime_ns, path.read_bytes()
    except OSError:
        return None


def watching(backend: Backend, path: Path, tell: Callable[[Change | str], None]) -> AbstractAsyncContextManager[None]:
    """Put the file in force each time that it is saved. `tell` gets what changed, or else the mistake."""

    async def watch() -> None:
        # It may have been saved while the service started, so the first look always reads it.
        tried: object = ...
        last = _stamp(path)
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            earlier, last = last, _stamp(path)
            if last != earlier or last == tried:  # An editor may be half way through saving it.
                continue
            is_first, tried = tried is ..., last
            try:
                if is_first and (last is None or Config.load(path) == backend.own_config):
                    continue
                config = backend.own_config = await load_checked(path)
                async with backend.store.write() as tx:
                    change = await configs.apply(tx, config)
                await backend.follow_config()
                tell(change)
            except Exception as error:
                if not isinstance(error, HandraiseError):
                    log.exception("The config could not be put in force.")
                tell(str(error))

    return in_background(watch())

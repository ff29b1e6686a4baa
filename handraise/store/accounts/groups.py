"""The groups of the config in force, read from the store so that a command needs no running service."""

from collections.abc import Iterable

from handraise.core.accounts import groups
from handraise.store import configs
from handraise.store.transaction import Reader


async def known(db: Reader) -> list[str]:
    reviews = [agent.get("review", {}) for agent in (await configs.agents(db)).values()]
    return sorted({name for review in reviews for key in ("group", "escalate_to") if (name := review.get(key))})


async def meant(db: Reader, typed: Iterable[str]) -> list[str]:
    return groups.meant(typed, await known(db))

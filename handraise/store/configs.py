"""The configs that have been in force. The latest is in force now."""

from typing import Any

from sqlalchemy import RowMapping, bindparam, func, insert, select

from handraise.store.tables.maintenance import configs
from handraise.store.transaction import Reader, Transaction, now, one_row

_LATEST = select(configs).order_by(configs.c.number.desc()).limit(1)
_NEWER = one_row(_LATEST.where(configs.c.number > bindparam("known")))
LOCK = "config"
"""Take it before a request's or an agent's lock: alone to change the config, shared to rely on it."""


async def in_force(db: Reader, *, after: int = 0) -> RowMapping | None:
    """None unless its number is above `after`, so that asking again and again reads no content."""
    return await db.row(_NEWER, known=after)


async def agents(db: Reader) -> dict[str, Any]:
    """Those of the config in force, as it was recorded."""
    config = await in_force(db)
    return dict(config["content"].get("agents", {})) if config else {}


async def number_of(db: Reader, digest: str) -> int | None:
    """The number under which this config was last put in force, if it ever was."""
    number: int | None = await db.value(select(func.max(configs.c.number)).where(configs.c.digest == digest))
    return number


async def add(tx: Transaction, digest: str, content: dict[str, Any]) -> int:
    number: int = (await tx.value(select(func.max(configs.c.number))) or 0) + 1
    await tx.run(insert(configs), number=number, digest=digest, at=now(), content=content)
    return number

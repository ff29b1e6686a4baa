"""Bringing a database's schema up to this version's."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from handraise.core.errors import ConfigError
from handraise.store.transaction import Reader, Transaction

MIGRATIONS = Path(__file__).with_name("migrations")


def formats() -> list[str]:
    """Those that this version knows, newest first."""
    return [script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions()]


async def format_of(db: Reader) -> str | None:
    """None for a database that handraise has never opened."""
    return await db.connection.run_sync(lambda sync: MigrationContext.configure(sync).get_current_revision())


async def is_current(db: Reader, what: str = "The database") -> bool:
    """False if it needs migrating. One from a newer version is refused."""
    found, known = await format_of(db), formats()
    if found is not None and found not in known:
        raise ConfigError(
            f"{what} is at format {found}, from a newer handraise. This version knows formats up to "
            f"{known[0]}. Upgrade handraise, or restore a backup made with this version."
        )
    return found == known[0]


async def upgrade(tx: Transaction) -> None:
    """In one transaction and under a lock, so processes that start together migrate once."""
    await tx.lock("migrations")
    if not await is_current(tx):
        await tx.connection.run_sync(_upgrade)


def _upgrade(connection: Connection) -> None:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")

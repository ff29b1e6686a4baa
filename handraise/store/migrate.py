"""Bringing a database's schema up to this version's."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from handraise.core.errors import ConfigError
from handraise.store.transaction import Transaction


def alembic_config(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
    return config


async def upgrade(tx: Transaction) -> None:
    """In one transaction and under a lock, so processes that start together migrate once."""
    await tx.lock("migrations")
    await tx.connection.run_sync(_upgrade)


def _upgrade(connection: Connection) -> None:
    config = alembic_config(connection)
    known = [script.revision for script in ScriptDirectory.from_config(config).walk_revisions()]
    found = MigrationContext.configure(connection).get_current_revision()
    if found is not None and found not in known:
        raise ConfigError(
            f"The database is at format {found}, from a newer handraise. This version knows formats up to "
            f"{known[0]}. Upgrade handraise, or restore a backup made with this version."
        )
    if found != known[0]:
        command.upgrade(config, "head")

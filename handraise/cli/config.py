"""`handraise config`."""

import os
from typing import TYPE_CHECKING

import click

from handraise.cli.common import coroutine, data_option, own_store
from handraise.cli.output import say
from handraise.cli.process import config_option
from handraise.core.errors import ConfigError
from handraise.folder import CONFIG_FILE, DataFolder

if TYPE_CHECKING:
    from handraise.runtime.configs import Change


@click.group()
def config() -> None:
    """Put a changed config in force, with nothing stopped."""


def say_change(change: "Change") -> None:
    parts = {"Added": change.added, "Changed": change.changed, "Removed": change.removed}
    said = [f"{verb}: {', '.join(names)}." for verb, names in parts.items() if names]
    say(" ".join([f"Config {change.number} is in force.", *(said or ["It says the same as before."])]))


@config.command()
@config_option
@click.option("--dry-run", is_flag=True, help="Check it and say what it would change, and change nothing.")
@data_option
@coroutine
async def apply(config: str | None, dry_run: bool, data: str | None) -> None:
    """Check the config as a worker does when it starts, and put it in force for every running process.

    Run it where a worker runs, since it needs the same keys and modules. It writes to the database at
    HANDRAISE_DATABASE_URL, or else in the data folder. A config with a mistake changes nothing.
    """
    from handraise.notifications.senders import require_public_url
    from handraise.runtime import configs
    from handraise.service.live_config import load_checked

    try:
        described = await load_checked(config or CONFIG_FILE)
        if os.environ.get("TEMPORAL_ADDRESS"):  # A cluster's processes would refuse to start with it.
            require_public_url(described)
    except ConfigError as error:
        raise ConfigError(f"Nothing was changed. {error.message}") from None
    async with own_store(str(DataFolder.choose(data, described.folder).path)) as store, store.write() as tx:
        change = await (configs.compare if dry_run else configs.apply)(tx, described)
    if dry_run:
        differing = ", ".join([*change.added, *change.changed, *change.removed]) or "nothing"
        say(f"It has no mistake. It would change {differing}.")
    else:
        say_change(change)

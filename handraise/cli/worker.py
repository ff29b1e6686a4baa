"""`handraise worker`."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

import click

from handraise.cli.common import data_option
from handraise.cli.process import config_option, load_config, stay_up
from handraise.folder import DataFolder

log = logging.getLogger(__name__)


@click.command()
@config_option
@data_option
@click.option(
    "--drain",
    metavar="SECONDS",
    type=click.IntRange(0, 86400),
    default=25,
    show_default=True,
    help="How long steps in progress get to finish after SIGTERM.",
)
def worker(config: str | None, data: str | None, drain: int) -> None:
    """Run workflows, models, judges and tools.

    It finds Temporal at TEMPORAL_ADDRESS, and the database at HANDRAISE_DATABASE_URL or else in the data folder.
    """
    described = load_config(config)

    @asynccontextmanager
    async def service() -> AsyncIterator[None]:
        from handraise.service.running import running
        from handraise.settings import Settings

        settings = Settings.shared(DataFolder.choose(data, described.folder))
        async with running(described, settings, drain=timedelta(seconds=drain)):
            log.info("Working on the task queue %s at %s.", settings.task_queue, settings.temporal_address)
            yield

    stay_up(service)

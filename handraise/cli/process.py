"""What the commands that stay up share: their config, their log, and stopping on a signal."""

import asyncio
import gc
import logging
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

import click

from handraise.cli.common import stacked
from handraise.config import Config
from handraise.folder import CONFIG_FILE
from handraise.models.functions import use_own_loop

config_option = click.option(
    "--config", metavar="FILE", envvar="HANDRAISE_CONFIG", help=f"Default: {CONFIG_FILE} in this folder."
)


log_options = stacked(
    click.option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning"], case_sensitive=False),
        default="info",
        show_default=True,
        envvar="HANDRAISE_LOG_LEVEL",
        help="debug adds a line for each event.",
    ),
    click.option(
        "--log-format",
        type=click.Choice(["json", "text"], case_sensitive=False),
        default="json",
        show_default=True,
        envvar="HANDRAISE_LOG_FORMAT",
        help="text shows errors' own messages, which may quote users.",
    ),
)


def load_config(path: str | None, *, optional: bool = False) -> Config:
    if path is None and optional and not Path(CONFIG_FILE).exists():
        return Config()
    return Config.load(path or CONFIG_FILE)


def stay_up(
    service: Callable[[], AbstractAsyncContextManager[object]], log_level: str = "info", log_format: str = "text"
) -> None:
    """Run `service` until Ctrl-C or SIGTERM, and let it stop in order. A second signal ends the process at once."""
    if log_format == "json":
        from handraise.telemetry.logs import log_as_json

        log_as_json()
    else:
        logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("handraise").setLevel(log_level.upper())
    use_own_loop()

    async def run() -> None:
        async with _until_signalled(), service():
            # Start-up collects rarely. Left so, workflows that have dropped out of the worker's cache would pile up.
            gc.set_threshold(1000)
            gc.freeze()  # What start-up made stays, so no collection need go through it.
            await asyncio.Event().wait()

    asyncio.run(run())


@asynccontextmanager
async def _until_signalled() -> AsyncIterator[None]:
    loop, signals = asyncio.get_running_loop(), (signal.SIGINT, signal.SIGTERM)

    def stop(*_: object) -> None:
        for number in signals:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(limit.reschedule, 0)

    try:
        async with asyncio.timeout(None) as limit:
            for number in signals:
                signal.signal(number, stop)
            yield
    except TimeoutError:
        if not limit.expired():
            raise

"""The options that commands share, and how an async command reaches the service."""

import asyncio
import functools
import os
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Any

import click

from handraise.core.errors import NotFound, Unavailable
from handraise.folder import DataFolder

if TYPE_CHECKING:
    from handraise.client import Client
    from handraise.store.database import Store

Command = Callable[..., Coroutine[Any, Any, None]]
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

data_option = click.option(
    "--data",
    metavar="DIR",
    help="The data folder. Default: .handraise/ beside handraise.toml, or else your user's data folder.",
)
url_option = click.option("--url", metavar="URL", help="The service. Default: HANDRAISE_URL, or the data folder's.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
agent_option = click.option("--agent", help="Only this agent's.")
reason_option = click.option("--reason", default="", help="Why. It goes into the event log.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")
NUMBER = click.IntRange(min=1)


def stacked(*decorators: Decorator) -> Decorator:
    """One decorator that does what these do, written one above the other."""
    return lambda command: functools.reduce(lambda inner, outer: outer(inner), reversed(decorators), command)


def coroutine(command: Command) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*args: Any, **options: Any) -> None:
        asyncio.run(command(*args, **options))

    return run


with_url_and_data = stacked(url_option, data_option, coroutine)
"""For an async command that does not always need a client, and so reaches the service by itself."""


def with_client(command: Command) -> Callable[..., None]:
    """Add --url and --data to an async command, and pass it a client as its first argument."""

    @functools.wraps(command)
    async def run(url: str | None, data: str | None, **options: Any) -> None:
        async with reach(url, data) as client:
            await command(client, **options)

    return with_url_and_data(run)


@asynccontextmanager
async def reach(url: str | None, data: str | None) -> AsyncIterator["Client"]:
    """A service that is not there is reported at once. One that goes away later is waited for."""
    from handraise.client import connect

    async with connect(url, data=data) as client:
        try:
            await client.call("GET", "/me", patience=0)
        except Unavailable as error:
            raise Unavailable(f"{error.message} Start it with `handraise dev`.") from None
        yield client


def is_remote(url: str | None, data: str | None) -> bool:
    """Whether a command that can also work straight on the database should go through the API."""
    return bool(url or (data is None and os.environ.get("HANDRAISE_URL") and os.environ.get("HANDRAISE_TOKEN")))


@asynccontextmanager
async def own_store(data: str | None, *, create: bool = False) -> AsyncIterator["Store"]:
    """The database itself, with or without a running service: HANDRAISE_DATABASE_URL, or the data folder's."""
    from handraise.store.database import open_store

    if not (url := os.environ.get("HANDRAISE_DATABASE_URL")):
        folder = DataFolder.near(data)
        if create:
            folder.create()
        elif not folder.path.is_dir():
            raise NotFound(f"There is no data folder {folder.path}. Name yours with --data.")
        url = folder.database_url
    async with open_store(url) as store:
        yield store

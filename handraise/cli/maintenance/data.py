"""`handraise data`. All but `erase` work straight on the database: HANDRAISE_DATABASE_URL, or the data folder's."""

import os
from datetime import UTC, datetime
from pathlib import Path

import click

from handraise.cli.common import coroutine, data_option, with_client, yes_option
from handraise.cli.output import say
from handraise.client import Client
from handraise.core.accounts.identity import LOCAL_PERSON
from handraise.core.errors import Invalid
from handraise.core.text import counted
from handraise.folder import DataFolder
from handraise.maintenance import backup as backups
from handraise.maintenance import copied_folder
from handraise.maintenance.after_restore import Doubts
from handraise.settings import Settings
from handraise.store.database import bare_store
from handraise.store.maintenance.access import place_of
from handraise.store.maintenance.copying import Counts

_URL = "HANDRAISE_DATABASE_URL"


def _url(data: str | None) -> str:
    return os.environ.get(_URL) or DataFolder.near(data).database_url


def _contents(counts: Counts) -> str:
    nouns = ("request", "event", "example", "token")
    return ", ".join(counted(counts[f"{noun}s"], noun) for noun in nouns)


def _report(doubts: Doubts) -> None:
    for sentence, items in doubts.lists().items():
        say(sentence, "yellow")
        say("\n".join(f"  {item}" for item in items))


@click.group()
def data() -> None:
    """Back up, restore, move or erase the record."""


@data.command()
@click.argument("given", metavar="PATH", type=click.Path())
@data_option
@coroutine
async def backup(given: str, data: str | None) -> None:
    """Write the record to the new file PATH, or to a dated file in the folder PATH. The service may be running."""
    path = Path(given)
    if given.endswith(("/", os.sep)) and not path.is_dir():
        raise click.ClickException(f"There is no folder {given}. Make it first, or name a file.")
    if path.is_dir():
        path /= f"handraise-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.backup"
    async with bare_store(_url(data)) as store:
        counts = await backups.back_up(store, path)
    say(f"Backed up {place_of(store)} to {path}: {_contents(counts)}.")


@data.command()
@click.argument("path", type=click.Path(path_type=Path))
@click.option("--replace", is_flag=True, help="Discard what the database holds, but keep what was revoked or ended.")
@click.option(
    "--nothing-ran-since",
    is_flag=True,
    help="Keep open actions open. Only if the service was stopped before the backup and has not run since.",
)
@data_option
@coroutine
async def restore(path: Path, replace: bool, nothing_ran_since: bool, data: str | None) -> None:
    """Put the backup PATH in an empty database. Stop the service first."""
    if not os.environ.get(_URL):
        DataFolder.near(data).create()
    async with bare_store(_url(data)) as store:
        counts, taken_at, doubts = await backups.restore(
            store, path, LOCAL_PERSON, replace=replace, nothing_ran=nothing_ran_since
        )
    say(f"Restored {place_of(store)} to {taken_at:%Y-%m-%d %H:%M:%S} UTC: {_contents(counts)}.")
    _report(doubts)


@data.command()
@click.argument("taken_at", metavar="TIME")
@data_option
@coroutine
async def restored(taken_at: str, data: str | None) -> None:
    """Make a database safe to serve after another tool has put it back as it was at TIME."""
    try:
        at = datetime.fromisoformat(taken_at).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid("TIME must look like 2026-03-01T04:00Z. With no zone, it is this machine's time.") from None
    async with bare_store(_url(data)) as store:
        doubts = await backups.restored(store, at, LOCAL_PERSON)
    say(f"{place_of(store)} is ready to serve.")
    _report(doubts)


@data.command()
@click.argument("url", envvar=_URL)
@data_option
@coroutine
async def move(url: str, data: str | None) -> None:
    """Move the data folder's record to the empty Postgres database at URL. Stop the service first.

    URL defaults to HANDRAISE_DATABASE_URL, which keeps a password out of the command line.
    """
    folder = DataFolder.near(data)
    origin = _url(data) if _url(data).startswith("sqlite") else folder.database_url
    if origin == folder.database_url and copied_folder.is_elsewhere(folder):
        await copied_folder.take_folder(Settings.local(folder))
    async with bare_store(origin) as source, bare_store(url) as target:
        counts = await backups.move(source, target, LOCAL_PERSON)
    moved = f"{_contents(counts)}, with every row compared" if counts else "an interrupted move had copied it all"
    say(f"Moved {place_of(source)} to {place_of(target)}: {moved}.")
    say(f"Set {_URL}, and start `handraise serve` and `handraise worker`. Waiting reviews go on from there.")


@data.command()
@click.argument("id")
@yes_option
@with_client
async def erase(client: Client, id: str, yes: bool) -> None:
    """Erase the request ID for good, with its tool calls, what it taught and its Temporal history."""
    if not yes:
        click.confirm(f"Erase request {id!r}? This cannot be undone.", abort=True)
    erased = await client.erase(id)
    parts = (len(erased.actions), "tool call"), (erased.examples, "example"), (erased.cases, "case")
    say(f"Erased request {erased.id}, with {', '.join(counted(*part) for part in parts)}.")
    if not erased.temporal_reached:
        say("Temporal did not answer. A worker deletes the history as soon as it does.", "yellow")

"""`handraise token`. With no service named, it works straight on the database, so the first token needs none."""

from typing import get_args

import click

from handraise.accounts.local_identities import replace_revoked
from handraise.cli.common import (
    is_remote,
    json_option,
    own_store,
    reach,
    with_url_and_data,
)
from handraise.cli.output import print_list, say
from handraise.client.transport import segment
from handraise.core.accounts.identity import LOCAL_CALLER, LOCAL_PERSON, IssuedToken, NewToken, Role, Token
from handraise.core.fields import validated
from handraise.core.page import Page
from handraise.folder import DataFolder
from handraise.store.accounts import tokens


@click.group()
def token() -> None:
    """Create, list and revoke API tokens."""


@token.command()
@click.argument("name")
@click.option("--role", type=click.Choice(get_args(Role)), required=True, help="What it may do.")
@click.option("--group", "groups", multiple=True, help="A reviewer group. May repeat.")
@click.option("--agent", "agents", multiple=True, help="Keep it to this agent. May repeat. Default: all.")
@click.option("--calls-per-minute", type=int, help="A rate limit for this token, in place of the config's.")
@with_url_and_data
async def create(
    name: str,
    role: Role,
    groups: tuple[str, ...],
    agents: tuple[str, ...],
    calls_per_minute: int | None,
    url: str | None,
    data: str | None,
) -> None:
    """Print a new token. Only its hash is stored, so it cannot be shown again."""
    new = validated(NewToken, name=name, role=role, groups=groups, agents=agents, calls_per_minute=calls_per_minute)
    if is_remote(url, data):
        async with reach(url, data) as client:
            issued = await client.fetch(IssuedToken, "POST", "/tokens", new, person=True)
    else:
        async with own_store(data, create=True) as store, store.write() as tx:
            issued = await tokens.issue(tx, new, actor=LOCAL_PERSON)
    click.echo(issued.token)


def _row(t: Token) -> tuple[object, ...]:
    return t.id, t.name, t.role, t.ending, ", ".join(t.groups), ", ".join(t.agents) or "all", t.created_at, t.revoked_at


@token.command("list")
@json_option
@with_url_and_data
async def list_tokens(as_json: bool, url: str | None, data: str | None) -> None:
    """List tokens, revoked ones too."""
    if is_remote(url, data):
        async with reach(url, data) as client:
            found = await client.listed("/tokens", Token)
    else:
        async with own_store(data) as store, store.read() as db:
            found = await tokens.every(db)
    columns = ["Id", "Name", "Role", "Ends in", "Groups", "Agents", "Created", "Revoked"]
    print_list(found, as_json, columns, map(_row, found))


@token.command()
@click.argument("which", metavar="ID_OR_NAME")
@with_url_and_data
async def revoke(which: str, url: str | None, data: str | None) -> None:
    """Revoke the token with this id, or all with this name."""
    if is_remote(url, data):
        async with reach(url, data) as client:
            revoked = await client.fetch(Page[Token], "DELETE", f"/tokens/{segment(which)}", person=True)
    else:
        async with own_store(data) as store, store.write() as tx:
            revoked = Page(items=await tokens.revoke(tx, which, actor=LOCAL_PERSON))
            await replace_revoked(tx, DataFolder.near(data))
    for found in revoked.items:
        say(f"Revoked token {found.id} of {found.name}.")
    if any(found.name in (LOCAL_CALLER, LOCAL_PERSON) for found in revoked.items):
        say("The data folder gets a new token in its place, so its owner can go on.")

"""`handraise user`. With no service named, it works straight on the database, so the first account needs none."""

import sys
from typing import Any, get_args

import click

from handraise.accounts import lifecycle as accounts
from handraise.cli.common import (
    is_remote,
    json_option,
    own_store,
    reach,
    with_client,
    with_url_and_data,
)
from handraise.cli.output import print_list, say
from handraise.client import Client
from handraise.core.accounts.account import NewUser, PersonRole, User, UserChange
from handraise.core.accounts.identity import LOCAL_PERSON
from handraise.core.errors import Invalid
from handraise.core.fields import validated
from handraise.store.accounts import users

_ROLES = click.Choice(get_args(PersonRole))
_group_option = click.option("--group", "groups", multiple=True, help="A reviewer group. May repeat.")


def _new_password() -> str:
    """Never an argument, which other users and the shell's history would see."""
    if sys.stdin.isatty():
        return str(click.prompt("New password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        return sys.stdin.buffer.readline().decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise Invalid("The password on standard input is not UTF-8 text.") from None


async def _change(name: str, url: str | None, data: str | None, **fields: Any) -> User:
    wanted = validated(UserChange, **fields)
    if is_remote(url, data):
        async with reach(url, data) as client:
            return await client.change_user(name, **wanted.model_dump())
    async with own_store(data) as store:
        return await accounts.change(store, name, wanted, actor=LOCAL_PERSON)


def _role_and_groups(person: User) -> str:
    return f"the {person.role} role" + (f", in {', '.join(person.groups)}" if person.groups else "")


@click.group()
def user() -> None:
    """Create, list and disable reviewers' accounts."""


@user.command()
@click.argument("name")
@click.option("--role", type=_ROLES, default="reviewer", show_default=True, help="What they may do.")
@_group_option
@with_url_and_data
async def create(name: str, role: PersonRole, groups: tuple[str, ...], url: str | None, data: str | None) -> None:
    """Make an account. It asks for the password, or reads it from standard input."""
    new = validated(NewUser, name=name, role=role, groups=groups, password=_new_password())
    if is_remote(url, data):
        async with reach(url, data) as client:
            made = await client.create_user(**new.model_dump())
    else:
        async with own_store(data, create=True) as store:
            made = await accounts.create(store, new, actor=LOCAL_PERSON)
    say(f"{made.name} can sign in, with {_role_and_groups(made)}.")


@user.command("list")
@json_option
@with_url_and_data
async def list_users(as_json: bool, url: str | None, data: str | None) -> None:
    """List accounts, disabled ones too."""
    if is_remote(url, data):
        async with reach(url, data) as client:
            found = await client.users()
    else:
        async with own_store(data) as store, store.read() as db:
            found = await users.every(db)
    columns = ["Name", "Role", "Groups", "Created", "Last signed in", "Disabled"]
    rows = [(u.name, u.role, ", ".join(u.groups), u.created_at, u.signed_in_at, u.disabled_at) for u in found]
    print_list(found, as_json, columns, rows, empty="There are no accounts. `handraise user create NAME` makes one.")


@user.command("set")
@click.argument("name")
@click.option("--role", type=_ROLES, help="Their new role.")
@_group_option
@click.option("--no-groups", is_flag=True, help="Take the account out of every group.")
@with_url_and_data
async def set_user(
    name: str, role: PersonRole | None, groups: tuple[str, ...], no_groups: bool, url: str | None, data: str | None
) -> None:
    """Change an account's role, or replace its groups."""
    if (groups and no_groups) or not (role or groups or no_groups):
        raise click.UsageError("Give --role, or one of --group and --no-groups, or both.")
    changed = await _change(name, url, data, role=role, groups=groups if groups or no_groups else None)
    say(f"{changed.name} has {_role_and_groups(changed)}.")


@user.command()
@click.argument("name")
@with_url_and_data
async def password(name: str, url: str | None, data: str | None) -> None:
    """Set a new password, and sign the person out everywhere."""
    say(f"{(await _change(name, url, data, password=_new_password())).name} has a new password.")


@user.command()
@click.argument("name")
@with_url_and_data
async def disable(name: str, url: str | None, data: str | None) -> None:
    """Sign the person out, refuse their password, and revoke the tokens that carry their name."""
    say(f"{(await _change(name, url, data, disabled=True)).name} is disabled.")


@user.command()
@click.argument("name")
@with_url_and_data
async def enable(name: str, url: str | None, data: str | None) -> None:
    """Let a disabled account sign in again. Its revoked tokens stay revoked."""
    say(f"{(await _change(name, url, data, disabled=False)).name} can sign in again.")


@user.command()
@with_client
async def link(client: Client) -> None:
    """Print a link that signs a browser on this machine in to the dashboard, once."""
    click.echo(await client.sign_in_link())

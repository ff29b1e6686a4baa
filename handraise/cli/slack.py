"""`handraise slack`. With no service named, links are made straight on the database, as accounts are."""

import click
from pydantic import ValidationError

from handraise.cli.common import is_remote, json_option, own_store, reach, with_url_and_data
from handraise.cli.output import print_json, print_list, say
from handraise.cli.process import config_option, load_config
from handraise.core.accounts.identity import LOCAL_PERSON
from handraise.core.errors import ConfigError, Invalid
from handraise.core.fields import describe
from handraise.core.slack.links import NewSlackLink
from handraise.core.slack.manifest import manifest
from handraise.slack import links


@click.group()
def slack() -> None:
    """Set up the Slack app, and link Slack users to accounts."""


@slack.command("manifest")
@config_option
def print_manifest(config: str | None) -> None:
    """Print the manifest from which Slack makes the app. It is for Socket Mode, unless the config says otherwise."""
    described = load_config(config, optional=True)
    by_http = described.slack is not None and described.slack.mode == "http"
    if by_http and not (described.public_url or "").startswith("https://"):
        raise ConfigError('With `mode = "http"` Slack calls `public_url`, so set that to an https:// address.')
    print_json(manifest(described.public_url if by_http else None))


@slack.command()
@click.argument("name")
@click.argument("member_id")
@with_url_and_data
async def link(name: str, member_id: str, url: str | None, data: str | None) -> None:
    """Let the Slack user MEMBER_ID decide as the account NAME."""
    try:
        new = NewSlackLink(slack_user=member_id)
    except ValidationError as error:
        raise Invalid(describe(error).replace("slack_user:", "MEMBER_ID")) from None
    if is_remote(url, data):
        async with reach(url, data) as client:
            made = await client.link_slack_user(name, member_id)
    else:
        async with own_store(data) as store:
            made = await links.link(store, name, new, actor=LOCAL_PERSON)
    say(f"The Slack user {made.slack_user} decides as {made.name}.")


@slack.command()
@click.argument("name")
@with_url_and_data
async def unlink(name: str, url: str | None, data: str | None) -> None:
    """Stop the account's Slack user from deciding as it."""
    if is_remote(url, data):
        async with reach(url, data) as client:
            await client.unlink_slack_user(name)
    else:
        async with own_store(data) as store:
            await links.unlink(store, name, actor=LOCAL_PERSON)
    say(f"No Slack user decides as {name} now.")


@slack.command("list")
@json_option
@with_url_and_data
async def list_links(as_json: bool, url: str | None, data: str | None) -> None:
    """List the accounts that Slack users decide as."""
    if is_remote(url, data):
        async with reach(url, data) as client:
            found = await client.slack_links()
    else:
        async with own_store(data) as store:
            found = await links.every(store)
    empty = "No account is linked. `handraise slack link NAME MEMBER_ID` links one."
    print_list(found, as_json, ["Account", "Slack user"], [(one.name, one.slack_user) for one in found], empty=empty)

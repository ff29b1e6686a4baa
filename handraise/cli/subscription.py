"""`handraise subscription`."""

import click

from handraise.cli.common import json_option, with_client
from handraise.cli.output import print_list, say
from handraise.client import Client


@click.group()
def subscription() -> None:
    """List and delete programs' named subscriptions."""


@subscription.command("list")
@json_option
@with_client
async def list_subscriptions(client: Client, as_json: bool) -> None:
    """List them, with how many events wait for each, and when a replica last asked."""
    found = await client.subscriptions()
    rows = [(s.name, s.owner, ", ".join(s.types), s.position, s.waiting, s.failing, s.seen_at) for s in found]
    print_list(found, as_json, ["Name", "Owner", "Events", "Position", "Waiting", "Failing", "Last seen"], rows)


@subscription.command()
@click.argument("name")
@click.option("--owner", metavar="NAME", help="The name on the token that made it. Default: your own.")
@with_client
async def delete(client: Client, name: str, owner: str | None) -> None:
    """Forget one, with its position and the events that wait for it."""
    await client.unsubscribe(name, owner=owner)
    say(f"Deleted the subscription {name}.")

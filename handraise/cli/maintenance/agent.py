"""`handraise agent`."""

import click

from handraise.cli.common import json_option, with_client, yes_option
from handraise.cli.output import print_list, say
from handraise.client import Client


@click.group()
def agent() -> None:
    """Carry over or drop what a renamed or removed agent holds."""


@agent.command("list")
@json_option
@with_client
async def list_former(client: Client, as_json: bool) -> None:
    """List the names that are not in the config and still hold something."""
    found = await client.former_agents()
    rows = [(each.name, each.holdings()) for each in found]
    print_list(found, as_json, ["Former agent", "Holds"], rows, empty="No agent has left anything behind.")


@agent.command("carry-over")
@click.argument("old")
@click.argument("new")
@with_client
async def carry_over(client: Client, old: str, new: str) -> None:
    """Move all that OLD holds to the agent NEW. Its waiting calls then meet NEW's rules."""
    done = await client.carry_over(old, new)
    say(f"Moved from {old} to {new}: {done.moved.holdings() or 'its history'}.")
    say(done.note or f"Version {done.active.version} of {new} is active.")


@agent.command()
@click.argument("name")
@yes_option
@with_client
async def drop(client: Client, name: str, yes: bool) -> None:
    """Cancel the open requests of NAME, and delete what it learned. Its finished requests stay."""
    for held in await client.former_agents():
        if held.name == name and not yes:
            click.confirm(f"Drop {held.holdings()}? This cannot be undone.", abort=True)
    say(f"Dropped {name}, which held {(await client.drop_agent(name)).holdings() or 'nothing'}.")

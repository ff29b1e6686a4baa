"""`handraise events`."""

import click

from handraise.cli.common import json_option, with_client
from handraise.cli.output import print_json, say
from handraise.client import Client


@click.command()
@click.option("--type", "types", multiple=True, help="Only this type, such as request.done. May repeat.")
@click.option("--request", metavar="ID", help="Only this request's.")
@click.option("--after", metavar="ID", type=click.IntRange(0), default=0, help="Only those after this event.")
@click.option("--follow", "-f", is_flag=True, help="Go on printing new ones.")
@json_option
@with_client
async def events(
    client: Client, types: tuple[str, ...], request: str | None, after: int, follow: bool, as_json: bool
) -> None:
    """Print the event log, oldest first. With --json, one object per line, which `handraise audit` reads."""
    found = client.events(*types, after=after) if follow else client.log(*types, request=request, after=after)
    async for event in found:
        if request not in (None, event.request):
            continue
        if as_json:
            print_json(event, indent=None)
        else:
            facts = [event.agent, event.request, event.actor and f"by {event.actor}", event.data.get("outcome")]
            at = f"{event.at.astimezone():%Y-%m-%d %H:%M:%S}"
            say(f"{event.id:>6}  {at}  {event.type:<20}  {'  '.join(fact for fact in facts if fact)}")

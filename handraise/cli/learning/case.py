"""`handraise case`."""

import click

from handraise.cli.common import NUMBER, json_option, with_client
from handraise.cli.output import print_list, say
from handraise.client import Client
from handraise.core.text import excerpt


@click.group()
def case() -> None:
    """List, add and remove the cases that each version is checked against."""


@case.command("list")
@click.argument("agent")
@json_option
@with_client
async def list_cases(client: Client, agent: str, as_json: bool) -> None:
    """List the config's cases, then those that were added."""
    found = await client.cases(agent)
    rows = [
        (c.id, "yes" * c.must_pass, *(excerpt(text or "", 60) for text in (c.query, c.expected, c.hint))) for c in found
    ]
    empty = "There are no cases, so every learned version waits for a person."
    print_list(found, as_json, ["Id", "Must pass", "Query", "Expected", "Hint"], rows, empty=empty)


@case.command()
@click.argument("agent")
@click.argument("query", required=False)
@click.option("--example", type=NUMBER, metavar="ID", help="Take the query and answer of this example.")
@click.option("--expected", metavar="TEXT", help="A known good answer.")
@click.option("--hint", metavar="TEXT", help="What a good answer must do.")
@click.option("--must-pass", is_flag=True, help="No version that fails it is promoted.")
@with_client
async def add(
    client: Client,
    agent: str,
    query: str | None,
    example: int | None,
    expected: str | None,
    hint: str | None,
    must_pass: bool,
) -> None:
    """Add a case: a QUERY with --expected, --hint or both, or else an --example."""
    if example is not None and query is None and expected is None:
        added = await client.case_from_example(agent, example, hint=hint, must_pass=must_pass)
    elif example is None and query is not None:
        added = await client.add_case(agent, query, expected=expected, hint=hint, must_pass=must_pass)
    else:
        raise click.UsageError("Give either a QUERY, or --example, which brings its own query and expected answer.")
    say(f"Added case {added.id}.")


@case.command()
@click.argument("agent")
@click.argument("id")
@with_client
async def remove(client: Client, agent: str, id: str) -> None:
    """Remove a case that was added. One in the config is removed there."""
    await client.remove_case(agent, id)
    say(f"Removed case {id}.")

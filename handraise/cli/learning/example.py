"""`handraise example`."""

from pathlib import Path
from typing import Any, get_args

import click

from handraise.cli.common import (
    NUMBER,
    data_option,
    json_option,
    reach,
    reason_option,
    stacked,
    url_option,
    with_client,
)
from handraise.cli.files import numbered_rows, write_table
from handraise.cli.learning.confirming import confirm_waiting, example_options, marked, own_example, show_marked
from handraise.cli.output import print_fields, print_json, print_list, say
from handraise.client import Client
from handraise.client.blocking import blocking
from handraise.core.errors import Invalid
from handraise.core.learning.example import PARTS, Example, ExampleState, Teaching
from handraise.core.learning.example_table import NEEDED, OPTIONAL, example_in, exported
from handraise.core.reviews import Choice
from handraise.core.text import excerpt

_LINES_NAMED = 100


decision_options = stacked(
    click.argument("decision", type=click.Choice(get_args(Choice))),
    click.option("--answer", help="With `override`: the right answer."),
    click.option("--reasoning", "-r", default="", help="Why. The agent learns from it."),
    example_options,
)


@click.group()
def example() -> None:
    """List, confirm, withdraw, import and export what an agent learns from."""


@example.command("list")
@click.argument("agent")
@click.option("--state", type=click.Choice(get_args(ExampleState)), help="Only those in this state.")
@click.option("--search", metavar="TEXT", help="Only those with this in the query or the answer.")
@click.option("--limit", type=NUMBER, default=100, show_default=True, help="How many to list.")
@json_option
@with_client
async def list_examples(
    client: Client, agent: str, state: ExampleState | None, search: str | None, limit: int, as_json: bool
) -> None:
    """List examples, newest first."""
    found = await client.examples(agent, state=state, search=search, limit=limit + 1)
    rows = [(e.id, e.state, e.decision, e.decided_by, *_excerpts(e)) for e in found[:limit]]
    print_list(found[:limit], as_json, ["Id", "State", "Decision", "By", "Query", "Answer"], rows)
    if not as_json and any(item.state == "unconfirmed" for item in found):
        say(f"⟦Marked⟧ parts are in doubt. To go through them: handraise example confirm {agent}", stderr=True)
    if len(found) > limit:
        say(f"These are the latest {limit}. Raise --limit for more.", stderr=True)


def _excerpts(item: Example) -> list[str]:
    if item.state == "unconfirmed":
        return [excerpt(marked(item, part, item.doubts), 200) for part in ("query", "answer")]
    return [excerpt(item.query, 60), excerpt(item.answer, 60)]


@example.command()
@click.argument("agent")
@click.argument("id", type=NUMBER)
@json_option
@with_client
async def show(client: Client, agent: str, id: int, as_json: bool) -> None:
    """Show one example whole."""
    found = await client.example(agent, id)
    if as_json:
        print_json(found)
    else:
        hidden = {"agent", "doubts", "shareable", *PARTS}
        print_fields((name.replace("_", " ").capitalize(), value) for name, value in found if name not in hidden)
        show_marked(found, found.doubts if found.state == "unconfirmed" else [])


@example.command()
@click.argument("agent")
@click.argument("ids", metavar="[ID]...", type=NUMBER, nargs=-1)
@example_options
@url_option
@data_option
def confirm(agent: str, ids: tuple[int, ...], url: str | None, data: str | None, **given: Any) -> None:
    """Let other customers' prompts show examples that wait. With no ID, go through them all, with a rewrite of each."""
    text = own_example(given["example"], given["example_reasoning"])
    if text and len(ids) != 1:
        raise click.UsageError("--example takes the place of one example: give one ID.")
    with blocking(reach(url, data)) as client:
        if not ids:
            confirm_waiting(client, agent)
        for id in ids:
            confirmed = client.confirm_example(agent, id, text)
            show_marked(confirmed, [])
            say(f"Confirmed as example {confirmed.id}.")


@example.command()
@click.argument("agent")
@click.argument("ids", metavar="ID...", type=NUMBER, nargs=-1, required=True)
@reason_option
@with_client
async def withdraw(client: Client, agent: str, ids: tuple[int, ...], reason: str) -> None:
    """Take examples, and the lessons drawn from them, out of every version at once and for good."""
    for id in ids:
        await client.withdraw_example(agent, id, reason)
        say(f"Example {id} is withdrawn.")


@example.command()
@click.argument("agent")
@click.argument("ids", metavar="ID...", type=NUMBER, nargs=-1, required=True)
@reason_option
@with_client
async def restore(client: Client, agent: str, ids: tuple[int, ...], reason: str) -> None:
    """Have the next run try examples that were set aside."""
    for id in ids:
        await client.restore_example(agent, id, reason)
        say(f"Example {id} waits for the next run.")


@example.command()
@click.argument("review")
@decision_options
@click.option("--preview", is_flag=True, help="Only show what it would teach. The review may still be open.")
@click.option("--version", type=int, help="The review's version that you saw. The default is 1.")
@with_client
async def teach(
    client: Client,
    review: str,
    decision: Choice,
    answer: str | None,
    reasoning: str,
    example: tuple[str, str] | None,
    example_reasoning: str | None,
    preview: bool,
    version: int | None,
) -> None:
    """Teach from a review that expired, or whose decision has not taught. The caller's result stays as it is."""
    if preview and example:
        raise click.UsageError("Give --preview or --example, not both.")
    text = own_example(example, example_reasoning, reasoning)
    found = await (
        client.teaching(review, decision, reasoning, answer=answer)
        if preview
        else client.teach(review, decision, reasoning, answer=answer, version=version, example=text)
    )
    if found.example:
        show_marked(found.example, found.doubts if isinstance(found, Teaching) else found.example.doubts)
    say(found.note)


@example.command("import")
@click.argument("agent")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--confirmed", is_flag=True, help="Vouch that other customers' prompts may show every row.")
@with_client
async def import_examples(client: Client, agent: str, file: Path, confirmed: bool) -> None:
    """Add the examples in a CSV, JSONL or JSON file, oldest first.

    It needs `query` (or question, text) and `answer` (or category, label). `reasoning` and `decision` are optional,
    and `decision` = reject marks an answer to avoid.
    """
    rows = numbered_rows(file, *NEEDED, optional=OPTIONAL)
    if not rows:
        raise Invalid(f"{file} holds no examples.")
    places = (f"{file}: line {line}" for line, _ in rows)
    done = await client.import_examples(agent, (example_in(row) for _, row in rows), confirmed=confirmed, places=places)
    rest = " The rest were known, or repeats of a query." if done.known else ""
    say(f"Added {done.added:,} of {len(rows):,}.{rest}")
    if done.confirmed:
        say(f"Confirmed {done.confirmed:,} that waited.")
    if done.unconfirmed:
        lines = ", ".join(f"line {rows[place][0]}" for place in done.unconfirmed[:_LINES_NAMED])
        more = f" and {len(done.unconfirmed) - _LINES_NAMED:,} more" * (len(done.unconfirmed) > _LINES_NAMED)
        say(f"These may hold one customer's details, and wait as unconfirmed: {lines}{more}.", "yellow")
        say(f"Run `handraise example confirm {agent}`, or import again with --confirmed to vouch for the whole file.")
    elif done.added or done.confirmed:
        say(f"The next learning run takes them up. To run it now: handraise learn {agent}")


@example.command()
@click.argument("agent")
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option("--replace", "--force", is_flag=True, help="Write over the file if it exists.")
@with_client
async def export(client: Client, agent: str, file: Path, replace: bool) -> None:
    """Write the new and active examples to a CSV file, or to JSONL or JSON if its name ends in .jsonl or .json."""
    if file.exists() and not replace:
        raise Invalid(f"{file} exists, and was left alone. Use another name, or --replace to write over it.")
    if rows := exported(reversed(await client.examples(agent))):
        write_table(file, rows)
        say(f"Wrote {len(rows):,} to {file}.")
    else:
        say("There are no examples to export, so no file was written.")

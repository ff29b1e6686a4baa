"""`handraise spot-check`."""

from typing import Any, get_args

import click

from handraise.cli.common import NUMBER, agent_option, json_option, with_client
from handraise.cli.learning.confirming import own_example
from handraise.cli.learning.example import decision_options
from handraise.cli.output import print_fields, print_json, print_list, say
from handraise.cli.reviews.answers import context_fields
from handraise.client import Client
from handraise.core.learning.spot_check import CheckState
from handraise.core.reviews import Choice
from handraise.core.text import excerpt


@click.group("spot-check")
def spot_check() -> None:
    """List and decide the drafts that were drawn at random. No caller's result changes."""


@spot_check.command("list")
@agent_option
@click.option(
    "--state", type=click.Choice(get_args(CheckState)), default="open", show_default=True, help="Which to list."
)
@json_option
@with_client
async def list_checks(client: Client, agent: str | None, state: CheckState, as_json: bool) -> None:
    """List spot checks, oldest first. Decide them in that order: to pick and choose would bias the proof."""
    found = await client.spot_checks(agent=agent, state=state)
    rows = [(c.id, c.agent, c.policy_version, excerpt(c.query, 60), excerpt(c.draft, 60), c.decision) for c in found]
    print_list(found, as_json, ["Id", "Agent", "Version", "Query", "Draft", "Decision"], rows)


@spot_check.command()
@click.argument("id", type=NUMBER)
@json_option
@with_client
async def show(client: Client, id: int, as_json: bool) -> None:
    """Show one spot check whole."""
    found = await client.spot_check(id)
    if as_json:
        return print_json(found)
    return print_fields(
        [
            ("Agent", f"{found.agent}, version {found.policy_version}" + " (a candidate)" * found.of_candidate),
            *context_fields(found.context),
            ("Query", found.query),
            ("Draft", found.draft),
            ("Decision", found.decision and f"{found.decision} by {found.decided_by}"),
            ("Answer", found.answer),
            ("Reasoning", found.reasoning),
            ("Score", found.score),
        ]
    )


@spot_check.command()
@click.argument("id", type=NUMBER)
@decision_options
@click.option("--no-teach", is_flag=True, help="Count it, but never make an example of it.")
@with_client
async def decide(
    client: Client, id: int, decision: Choice, reasoning: str, example: tuple[str, str] | None, **more: Any
) -> None:
    """`approve` finds the draft right. `override` gives the right answer, and `reject` only finds it wrong."""
    teaching = {"teach": not more["no_teach"], "example": own_example(example, more["example_reasoning"], reasoning)}
    found = await client.decide_spot_check(id, decision, reasoning, answer=more["answer"], **teaching)
    say(f"Recorded: the draft was {'wrong' if found.wrong else 'right'}.")

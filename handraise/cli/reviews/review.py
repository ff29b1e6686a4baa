"""`handraise review`."""

import json
from contextlib import AbstractContextManager
from typing import Any, get_args

import click

from handraise.cli.common import agent_option, data_option, json_option, reach, stacked, url_option
from handraise.cli.learning.confirming import example_options, own_example
from handraise.cli.output import print_json, print_list, say
from handraise.cli.reviews.queue import recorded, show_review, time_left, work_queue
from handraise.client.blocking import BlockingClient, blocking
from handraise.core.actions.action import ActionReview
from handraise.core.actions.money import in_words
from handraise.core.actions.unclaimed import Unclaimed
from handraise.core.request import Kind
from handraise.core.reviews import Scope
from handraise.core.text import excerpt

_kind_option = click.option("--kind", type=click.Choice(get_args(Kind)), help="Only this kind.")
_decision_options = stacked(
    click.argument("id"),
    click.option("--reasoning", "-r", default="", help="Why. The agent learns from it."),
    click.option("--no-teach", is_flag=True, help="Keep this decision out of the agent's examples."),
    example_options,
    click.option("--confirm-secret", is_flag=True, help="For a task: keep text that looks like a secret."),
    click.option("--version", type=int, help="The version that you saw, from `list` or `show`. The default is 1."),
    url_option,
    data_option,
)


def _client(url: str | None, data: str | None) -> AbstractContextManager[BlockingClient]:
    """Blocking, so that a prompt can have the main thread and Ctrl-C. Options may come before the subcommand too."""
    parent = click.get_current_context().parent
    above = parent.params if parent else {}
    return blocking(reach(url or above.get("url"), data or above.get("data")))


@click.group(invoke_without_command=True)
@agent_option
@_kind_option
@json_option
@url_option
@data_option
@click.pass_context
def review(context: click.Context, /, as_json: bool, **options: Any) -> None:
    """Work the queue, most urgent first. The commands below do one thing each, for scripts."""
    if context.invoked_subcommand is not None:
        return
    if as_json:
        context.forward(list_reviews)
        return
    with _client(options["url"], options["data"]) as client:
        work_queue(client, agent=options["agent"], kind=options["kind"])


@review.command("list")
@agent_option
@_kind_option
@json_option
@url_option
@data_option
def list_reviews(agent: str | None, kind: Kind | None, as_json: bool, url: str | None, data: str | None) -> None:
    """List the open reviews."""
    with _client(url, data) as client:
        found = client.reviews(agent=agent, kind=kind)
    columns = ["Id", "Version", "Agent", "Kind", "Time left", "Query", "Reason"]
    rows = [
        (r.id, r.version, r.agent, r.kind, time_left(r), excerpt(r.query, 60), excerpt(r.reason, 80)) for r in found
    ]
    print_list(found, as_json, columns, rows, empty="Nothing is waiting.")


@review.command()
@click.argument("id")
@json_option
@url_option
@data_option
def show(id: str, as_json: bool, url: str | None, data: str | None) -> None:
    """Show one review, open or not."""
    with _client(url, data) as client:
        found = client.review(id)
    (print_json if as_json else show_review)(found)


@review.command()
@agent_option
@json_option
@url_option
@data_option
def unclaimed(agent: str | None, as_json: bool, url: str | None, data: str | None) -> None:
    """List the approved calls that nobody has claimed, and those that lapsed so."""
    with _client(url, data) as client:
        found = client.unclaimed(agent=agent)
    columns = ["Id", "Agent", "Tool", "Caller", "By", "Approved", "Lapses"]
    rows = [(u.id, u.agent, u.tool, u.caller, u.approved_by, u.approved_at, _lapses(u)) for u in found]
    print_list(found, as_json, columns, rows, empty="Every approval was used.")


def _lapses(call: Unclaimed) -> object:
    return "lapsed" if call.run == "lapsed" else call.due or "never"


def _decide(
    id: str, decision: str, reasoning: str, no_teach: bool, url: str | None, data: str | None, **more: Any
) -> None:
    more["example"] = own_example(more["example"], more.pop("example_reasoning"), reasoning)
    with _client(url, data) as client:
        after = client.decide(id, decision, reasoning, teach=not no_teach, **more)
    say(recorded(after))
    if more.get("always") and isinstance(after, ActionReview) and after.cap is not None:
        say(f"The grant covers {in_words(after.cap)}.")


def _cap(given: tuple[str, ...]) -> float | dict[str, float] | None:
    try:
        sizes = {name: float(size) for name, _, size in (each.rpartition("=") for each in given)}
    except ValueError:
        raise click.BadParameter("it must be a number, or NAME=NUMBER", param_hint="--cap") from None
    return sizes[""] if sizes.keys() == {""} else sizes or None


@review.command()
@click.option("--always", type=click.Choice(get_args(Scope)), help="For an action: allow its like from now on.")
@click.option(
    "--cap", multiple=True, metavar="[NAME=]NUMBER", help="With --always: the most money that one call may move."
)
@_decision_options
def approve(cap: tuple[str, ...], **options: Any) -> None:
    """Release the draft, or let the action run."""
    _decide(decision="approve", cap=_cap(cap), **options)


@review.command()
@click.option("--answer", help="What the caller gets in place of the draft.")
@click.option("--arguments", metavar="JSON", help="For an action: the whole object to run it with.")
@_decision_options
def override(arguments: str | None, **options: Any) -> None:
    """Send your own answer, or your own arguments."""
    try:
        edited = None if arguments is None else json.loads(arguments)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}", param_hint="--arguments") from None
    _decide(decision="override", arguments=edited, **options)


@review.command()
@click.option("--not-yet", is_flag=True, help="For an action: the same call may be made again.")
@_decision_options
def reject(**options: Any) -> None:
    """Give the caller the agent's refusal."""
    _decide(decision="reject", **options)

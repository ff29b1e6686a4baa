"""Confirming examples in a terminal: the doubtful parts are marked, and nothing is confirmed by default."""

from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

import click

from handraise.cli.common import stacked
from handraise.cli.output import console, print_fields, say
from handraise.cli.prompts import ask_key
from handraise.client.blocking import BlockingClient
from handraise.core.drafting.prompt import Precedent
from handraise.core.errors import Conflict, Forbidden, HandraiseError, Invalid, NotFound
from handraise.core.learning.example import PARTS, Doubt, Example, Part, Teaching
from handraise.core.particulars.finding import doubts_about

_AHEAD = 4
"""Rewrites that are asked for while the person still reads an earlier example."""


example_options = stacked(
    click.option("--example", nargs=2, metavar="QUERY ANSWER", help="Confirm exactly this text for teaching."),
    click.option("--example-reasoning", metavar="TEXT", help="With --example: the reasoning to teach."),
)


def own_example(example: tuple[str, str] | None, taught: str | None, reasoning: str = "") -> dict[str, str] | None:
    """The decision's own `reasoning` was not written for other customers, so it goes along only if it is general."""
    if example is None:
        if taught is not None:
            raise click.UsageError("--example-reasoning goes with --example.")
        return None
    if taught is None and reasoning:
        if doubts_about(Precedent.model_construct(query="", answer="", reasoning=reasoning)):
            say("The reasoning may hold a detail, so it is not taught. --example-reasoning confirms one.", stderr=True)
        else:
            taught = reasoning
    return {"query": example[0], "answer": example[1], "reasoning": taught or ""}


def marked(example: Precedent | Example, part: Part, doubts: Sequence[Doubt]) -> str:
    text: str = getattr(example, part)
    for doubt in reversed([doubt for doubt in doubts if doubt.part == part]):
        text = f"{text[: doubt.start]}⟦{text[doubt.start : doubt.end]}⟧{text[doubt.end :]}"
    return text


def show_marked(example: Precedent | Example, doubts: Sequence[Doubt]) -> None:
    print_fields((part.capitalize(), marked(example, part, doubts)) for part in PARTS)
    if any(doubt.why == "context" for doubt in doubts):
        say("It was answered with context or tools, so any of it may be one customer's.", "yellow")


def _typed(start: Precedent) -> dict[str, str]:
    """Enter keeps a part as it is shown."""
    typed = {
        part: click.prompt(f"General {part}{' (- for none)' * (part == 'reasoning')}", default=text, show_default=False)
        for part, text in vars(start).items()
    }
    return typed | {"reasoning": ""} if typed["reasoning"] == "-" else typed


def ask_what_to_teach(client: BlockingClient, review: str, decision: dict[str, Any]) -> dict[str, Any]:
    """What to add to a decision. With nothing added, an example that is in doubt waits in the list."""
    try:
        teaching: Teaching = client.teaching(review, **decision)
    except HandraiseError:  # The decision itself will meet the same refusal, and show it.
        return {}
    if not teaching.confirm:
        return {}
    say(teaching.note)
    if teaching.example is None:
        blank = Precedent.model_construct(query="", answer="", reasoning="")
        return {"example": _typed(blank)} if ask_key("[e]dit an example, or [n]ot now", "en", "n") == "e" else {}
    show_marked(teaching.example, teaching.doubts)
    key = ask_key("Teach exactly this? [y]es, [e]dit, [n]ot now", "yen", "n")
    return {} if key == "n" else {"example": teaching.example if key == "y" else _typed(teaching.example)}


def confirm_waiting(client: BlockingClient, agent: str) -> None:
    """Go through the examples that wait, oldest first."""
    waiting: list[Example] = client.examples(agent, state="unconfirmed")[::-1]
    rewrites: dict[int, Future[Teaching]] = {}
    settled = 0
    try:
        for at, example in enumerate(waiting):
            for soon in waiting[at : at + _AHEAD]:
                if soon.id not in rewrites:
                    rewrites[soon.id] = client.portal.start_task_soon(client.client.propose_rewrite, agent, soon.id)
            console().rule(f"Example {example.id} ({at + 1} of {len(waiting)})")
            try:
                settled += _settle(client, example, rewrites[example.id])
            except (Conflict, Forbidden, NotFound) as error:
                say(error.message, "yellow")
    except click.Abort:
        say("\nStopped.")
    finally:
        for rewrite in rewrites.values():
            rewrite.cancel()
    say(f"You settled {settled} of {len(waiting)}." if waiting else "No example waits to be confirmed.")


def _settle(client: BlockingClient, example: Example, asked: Future[Teaching]) -> bool:
    if example.decision == "reject":
        say("A rejected draft, which prompts show as one to avoid.")
    show_marked(example, example.doubts)
    proposal = asked.result()
    say(f"\n{proposal.note}")
    if rewrite := proposal.example:
        show_marked(rewrite, proposal.doubts)
    menu = f"\nConfirm the [o]riginal{' or the [r]ewrite' * bool(rewrite)}, [e]dit, [w]ithdraw, [s]kip, [q]uit"
    while (key := ask_key(menu, "oewsq" + "r" * bool(rewrite), "s")) != "s":
        if key == "q":
            raise click.Abort
        if key == "w":
            client.withdraw_example(example.agent, example.id)
            say("Withdrawn.")
            return True
        text = _typed(rewrite or example.text()) if key == "e" else rewrite if key == "r" else None
        try:
            say(f"Confirmed as example {client.confirm_example(example.agent, example.id, text).id}.", "green")
        except Invalid as error:
            say(error.message, "red")
        else:
            return True
    return False

"""Showing and deciding an action in a terminal: for `handraise review`, and as the console of `embed()`."""

import asyncio
import json
import shlex
from typing import Any
from weakref import WeakKeyDictionary

import click

from handraise.cli.output import Fields, print_fields, say
from handraise.cli.output import console as terminal
from handraise.cli.prompts import ask_key, ask_optional
from handraise.cli.reviews.answers import verdict_fields
from handraise.client import Client
from handraise.client.approvers import Approver, still_open
from handraise.core.actions.action import ActionReview
from handraise.core.actions.assessment import canonical
from handraise.core.actions.limits import LimitOfCall
from handraise.core.actions.money import in_words
from handraise.core.errors import Conflict, Invalid
from handraise.core.text import counted, excerpt, visible
from handraise.models.functions import call_function

_WHY = "Why, for the agent (optional)"


def fields_of(review: ActionReview) -> Fields:
    if review.context:
        yield from ((f"Earlier, {message.speaker()}", message.content) for message in review.context.messages)
        yield from (("Document", document.text) for document in review.context.documents)
    yield "Query", review.query if review.has_query else None
    yield "Folder", review.cwd or review.project
    if review.original_arguments is not None:
        yield "At first", _listed(review.original_arguments)
        yield "Edited by", review.edited_by
    yield "Tool", review.tool
    yield "Described as", review.description
    if review.earlier_description is not None:
        yield "Before, as", review.earlier_description or "(no description)"
    yield "Arguments", _listed(review.arguments)
    yield "Risk", f"{review.risk.tier}: {review.risk.reason}"
    yield from verdict_fields(review)
    yield "Held", review.reason
    for each in review.limits:
        yield from _limit_fields(each)
    if review.cap is not None and review.state == "open":
        yield "Always covers", in_words(review.cap)
    if review.approvers > 1:
        yield "Approvals", f"{len(review.approvals)} of {review.approvers} {', '.join(review.approvals)}"
    yield from (("Note", f"From {note.by}: {note.text}") for note in review.notes)


def _limit_fields(found: LimitOfCall) -> Fields:
    yield "Limit", found.text
    whose = f" for {excerpt(found.key)}" if found.key else ""
    if found.key is not None:
        above = ", which goes over the limit" if found.goes_over else ""
        yield "So far", f"{found.total} of {found.limit.size}{whose}. This call adds {found.adds}{above}."
    yield "Unclear", found.problem and f"{found.problem}."
    lines = [
        f"{call.at.astimezone():%Y-%m-%d %H:%M}  {call.amount}  {excerpt(call.tool)}  "
        + (f"{call.id}, allowed by {call.decided_by or call.allowed_by}" if call.id else "(not shown)")
        for call in found.calls
    ]
    more = found.count - len(found.calls)
    yield "Made up of", "\n".join([*lines, *[f"and {counted(more, 'earlier call')}"] * (more > 0)])


def _listed(arguments: dict[str, Any]) -> str:
    """In full. JSON shows each value's type, and a bar on each line of a text keeps it from posing as an argument."""
    lines = []
    for key, value in arguments.items():
        name = key if key.isidentifier() else json.dumps(key)
        if isinstance(value, str) and "\n" in value:
            lines += [f"{name}:", *(f"  | {line}" for line in value.split("\n"))]
        else:
            lines.append(f"{name}: {json.dumps(value, ensure_ascii=False, indent=2)}")
    return "\n".join(lines) or "(none)"


def ask(review: ActionReview) -> dict[str, Any] | None:
    """The fields of a decision, or None to skip."""
    prefixes = " and ".join(f"`{excerpt(shlex.join(prefix), 1000)}`" for prefix in review.prefixes)
    menu = {"y": "[y]es", "n": "[n]o", "t": "no[t] yet"}
    menu |= {"a": "[a]lways in this conversation"} if "conversation" in review.always else {}
    menu |= {"h": "always, with a [h]igher cap"} if "a" in menu and review.cap else {}
    menu |= {"p": f"always {prefixes} in this [p]roject"} if "project" in review.always else {}
    menu |= {"e": "[e]dit", "s": "[s]kip", "q": "[q]uit"}
    words = {"yes": "y", "no": "n", "not yet": "t", "always": "a", "edit": "e", "skip": "s", "quit": "q"}
    keys = [*menu, *(word for word, key in words.items() if key in menu)]
    while True:
        typed = ask_key(f"\nRun it? {', '.join(menu.values())}", keys)
        match key := words.get(typed, typed):
            case "y" | "a" | "p":
                return {"decision": "approve", "always": {"a": "conversation", "p": "project"}.get(key)}
            case "h":
                return {"decision": "approve", "always": "conversation", "cap": _ask_cap(review.cap or {})}
            case "n" | "t":
                return {"decision": "reject", "not_yet": key == "t", "reasoning": ask_optional(_WHY)}
            case "e":
                if (edited := _edit(review.arguments)) is not None:
                    return {"decision": "override", "arguments": edited, "reasoning": ask_optional(_WHY)}
            case "q":
                raise click.Abort
            case _:
                return None


def _ask_cap(seen: dict[str, float]) -> dict[str, float]:
    sizes = click.FloatRange(0, 1e300)
    return {name: click.prompt(f"{visible(name)} up to", abs(size), type=sizes) for name, size in seen.items()}


def _edit(original: dict[str, Any]) -> dict[str, Any] | None:
    """The whole object, once the person has seen it as it will run."""
    edited = dict(original)
    say("Name an argument to change it, -NAME to remove it, or * to open them all in your editor.")
    while name := ask_optional("Argument (Enter when done)").strip():
        try:
            edited = _changed(edited, name)
        except (ValueError, RecursionError) as error:
            say(f"Nothing was changed: {error}", "red")
    if canonical(edited) == canonical(original):
        return None
    print_fields([("Arguments", _listed(edited))])
    return edited if click.confirm("Run it with these") else None


def _changed(arguments: dict[str, Any], name: str) -> dict[str, Any]:
    if name == "*":
        shown = json.dumps(arguments, indent=2)
        whole = json.loads((click.edit(shown, extension=".json") or shown).removeprefix("\ufeff"))
        if not isinstance(whole, dict):
            raise ValueError("the arguments must be one JSON object")
        return whole
    if name not in arguments and name.startswith("-"):
        if name[1:] not in arguments:
            raise ValueError(f"there is no argument {name[1:]}")
        return {key: value for key, value in arguments.items() if key != name[1:]}
    if name not in arguments and not click.confirm(f"There is no argument {visible(name)}. Add it"):
        return arguments
    is_text = isinstance(arguments.get(name), str)
    typed = click.prompt("New text" if is_text else 'New value, as JSON such as 5, true or "text"')
    return arguments | {name: typed if is_text else json.loads(typed)}


class _Console(Approver):
    def __init__(self) -> None:
        self._turns: WeakKeyDictionary[Client, asyncio.Lock] = WeakKeyDictionary()

    async def decide(self, client: Client, id: str) -> None:
        async with self._turns.setdefault(client, asyncio.Lock()):
            if (review := await still_open(client, id)) is None:
                return
            terminal().rule()
            print_fields(fields_of(review))
            while (fields := await call_function(_ask_or_skip, review)) is not None:
                try:
                    decided = await client.decide(id, version=review.version, **fields)
                except Invalid as error:
                    say(error.message, "red")
                except Conflict as error:
                    say(error.message, "yellow")
                    return
                else:
                    if decided.state != "open":
                        return
                    break
            say(f"It waits for a person at {client.review_url(id)}")


def _ask_or_skip(review: ActionReview) -> dict[str, Any] | None:
    try:
        return ask(review)
    except click.Abort:  # Also when there is no input to read, which approves nothing.
        return None


console = _Console()
"""For `embed(approve=handraise.console)`: ask at this program's terminal."""

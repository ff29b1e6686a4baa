"""Showing and answering a task in a terminal."""

from typing import Any

import click

from handraise.cli.output import Fields, say
from handraise.cli.prompts import ask_key, ask_optional
from handraise.core.secrets import find_secrets, mask_secrets
from handraise.core.tasks import TaskReview

_LABELS = {"do": "To do", "answer": "Question", "choose": "Choice"}


def fields_of(review: TaskReview) -> Fields:
    yield "Conversation", review.conversation
    yield _LABELS[review.task_kind], review.title
    yield "Detail", review.detail
    yield from ((f"Option {number}", option) for number, option in enumerate(review.options, 1))


def ask(review: TaskReview) -> dict[str, Any] | None:
    numbered = {str(number): option for number, option in enumerate(review.options, 1)}
    keys, menu = {
        "do": (["m"], "[m]ark done"),
        "answer": (["a"], "[a]nswer"),
        "choose": ([*numbered, "a"], f"[1-{len(numbered)}] choose, [a]nother answer"),
    }[review.task_kind]
    match key := ask_key(f"\n{menu}, [d]ecline, [s]kip, [q]uit", [*keys, "d", "s", "q"]):
        case "m":
            return _screened("approve", "reasoning", ask_optional("Note (optional)"))
        case "a":
            return _screened("override", "answer", _own_answer())
        case "d":
            return _screened("reject", "reasoning", click.prompt("Why"))
        case "s":
            return None
        case "q":
            raise click.Abort
    return {"decision": "override", "answer": numbered[key]}


def _own_answer() -> str:
    """Line after line, so that a pasted paragraph is not read as the next task's keys."""
    say("Your answer. End it with a line that holds only a dot:")
    lines: list[str] = []
    while (line := click.prompt("", default="", show_default=False, prompt_suffix="> ")).strip() != ".":
        lines.append(line)
    return "\n".join(lines).strip("\n")


def _screened(decision: str, field: str, text: str) -> dict[str, Any]:
    """The service would refuse a secret too, but by then the text would have to be typed again."""
    while found := find_secrets(text):
        say(f"That seems to hold {found[0].kind}. Whatever you send is stored, and the agent reads it.", "yellow")
        match ask_key("[r]emove it, [e]dit, or [c]onfirm that it is no secret", "rec"):
            case "r":
                text = mask_secrets(text)
            case "e":
                text = (click.edit(text) or text).rstrip()
            case _:
                return {"decision": decision, field: text, "confirm_secret": True}
    return {"decision": decision, field: text}

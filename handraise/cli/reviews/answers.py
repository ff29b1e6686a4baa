"""Showing and deciding an answer or a check in a terminal."""

from typing import Any

import click

from handraise.cli.output import Fields, print_table, say
from handraise.cli.prompts import ask_key, ask_optional
from handraise.cli.reviews.fields import corrected
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Context
from handraise.core.reviews import AnswerReview, Review

_PARTS_SHOWN = 10


def context_fields(context: Context | None) -> Fields:
    if context:
        yield from ((f"Earlier, {message.speaker()}", message.content) for message in context.messages)
        for document in context.documents:
            yield "Document", f"{document.title}\n{document.text}" if document.title else document.text


def verdict_fields(review: Review) -> Fields:
    if verdict := review.verdict:
        yield from (("Check", f"{check.score:.2f} {check.id}: {check.reason}") for check in verdict.checks)
        yield "Judge", " ".join(verdict.reasons)


def fields_of(review: Review) -> Fields:
    yield from context_fields(review.context)
    yield "Query", review.query
    yield "Draft", "(there is none)" if review.draft is None else review.draft
    yield from verdict_fields(review)
    if isinstance(review, AnswerReview):
        yield from (("Feedback", f"From {note.by}: {note.reason or '(no reason)'}") for note in review.feedback)
    yield "Why" if review.cause == "feedback" else "Held", review.reason
    if isinstance(review, AnswerReview):
        yield from (("Against it", sentence) for sentence in review.against)
        yield from (("In no document", part.text) for part in review.unsupported[:_PARTS_SHOWN])


def ask(review: Review) -> dict[str, Any] | None:
    fits = review.draft is not None and review.cause != "does_not_fit"
    can_approve = fits and (not review.options or choice_of(review.draft or "", review.options))
    menu, keys = ("[a]pprove, ", "aersq") if can_approve else ("", "ersq")
    match ask_key(f"\n{menu}[e]dit, [r]eject, [s]kip, [q]uit", keys):
        case "a":
            return {"decision": "approve", "reasoning": click.prompt("Why is it right")}
        case "e":
            return {"decision": "override", "answer": _own_answer(review), "reasoning": click.prompt("Why")}
        case "r":
            return {"decision": "reject", "reasoning": ask_optional("Why (optional)")}
        case "q":
            raise click.Abort
    return None


def _own_answer(review: Review) -> str:
    if isinstance(review, AnswerReview) and review.schema:
        return corrected(review.draft, review.schema)
    if review.options:
        print_table(["", "Option"], enumerate(review.options, 1))
        typed: str = click.prompt("Your answer, or its number")
        numbered = {str(number): option for number, option in enumerate(review.options, 1)}
        # An option may itself be a number, and then it means itself.
        return typed if choice_of(typed, review.options) else numbered.get(typed.strip(), typed)
    while True:
        typed = ask_optional("Your answer (Enter opens your editor)")
        if answer := (typed or click.edit(review.draft or "") or "").strip():
            return answer
        say("Nothing was saved.")

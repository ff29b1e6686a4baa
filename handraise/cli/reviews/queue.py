"""Working the queue in a terminal, one review after another."""

import sys
from datetime import UTC, datetime
from typing import Any

import click

from handraise.cli.learning import confirming
from handraise.cli.output import console, print_fields, say
from handraise.cli.reviews import actions, answers, tasks
from handraise.client.blocking import BlockingClient
from handraise.core.errors import Conflict, Forbidden, Invalid, NotFound
from handraise.core.request import Kind
from handraise.core.reviews import AnswerReview, Review

# Each has `fields_of(review)`, and `ask(review)`, which returns a decision's fields, or None to skip.
_KINDS: dict[Kind, Any] = {
    "answer": answers,
    "check": answers,
    "action": actions,
    "task": tasks,
}


def time_left(review: Review) -> str:
    if review.deadline is None:
        return "no deadline"
    seconds = max((review.deadline - datetime.now(UTC)).total_seconds(), 0)
    size, unit = next(((n, u) for n, u in ((86400, "d"), (3600, "h"), (60, "min")) if seconds >= 2 * n), (1, "s"))
    return f"{seconds // size:.0f} {unit}"


def show_review(review: Review) -> None:
    console().rule()
    standing = time_left(review) if review.state == "open" else None
    print_fields([("Request", f"{review.id} ({review.kind} for {review.agent})"), ("Time left", standing)])
    if review.version > 1:
        print_fields([("Version", f"{review.version}, so it has changed since it opened")])
    print_fields(_KINDS[review.kind].fields_of(review))
    if review.state != "open":
        ending = f"{review.decision} by {review.decided_by}" if review.decision else review.state
        print_fields([("Ended", ending), ("Reasoning", review.reasoning), ("Answer", review.answer)])


def recorded(review: Review) -> str:
    return "Recorded. It stays open for a second approver." if review.state == "open" else "Recorded."


def work_queue(client: BlockingClient, *, agent: str | None = None, kind: Kind | None = None) -> None:
    """Until nothing is left that was not skipped, or the person quits."""
    passed: set[str] = set()
    decided = 0
    try:
        while review := next((r for r in client.queue(agent=agent, kind=kind) if r.id not in passed), None):
            if review.kind == "action":  # Only a review that is read by its id has its limits' totals.
                review = client.review(review.id)
            show_review(review)
            decided += _decide(client, review)
            passed.add(review.id)
    except click.Abort:
        say(f"\nStopped. You decided {decided}.")
        return
    skipped = len(passed) - decided
    say(f"\nNothing more is waiting. You decided {decided}{f' and passed over {skipped}' if skipped else ''}.")


def _decide(client: BlockingClient, review: Review) -> bool:
    while (fields := _KINDS[review.kind].ask(review)) is not None:
        # A script cannot foresee which texts are in doubt, and its next line must not be taken for a confirmation.
        if isinstance(review, AnswerReview) and (review.context or sys.stdin.isatty()):
            fields |= confirming.ask_what_to_teach(client, review.id, fields)
        try:
            after = client.decide(review.id, **{"version": review.version} | fields)
        except Invalid as error:
            say(error.message, "red")
        except (Conflict, Forbidden, NotFound) as error:
            say(error.message, "yellow")
            return False
        else:
            say(recorded(after), "green")
            return True
    return False

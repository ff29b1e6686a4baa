"""Decisions that outlast their review: grants, standing rejections, and rules drawn from many decisions."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from handraise.core.actions.assessment import Assessment, Seen
from handraise.core.actions.money import Money
from handraise.core.fields import Input, Label, Record
from handraise.core.reviews import Choice, Scope
from handraise.core.risk import Tier

ENOUGH: dict[str, int] = {"allow": 10, "deny": 5}
"""How many decisions, all alike, make a suggestion."""
RECENT_DAYS = 30


class Grant(Record):
    """What "approve always" gives. It covers one caller's calls to one tool."""

    id: str
    """The id of the request that it was given with."""
    agent: str
    caller: str
    tool: str
    scope: Scope
    conversation: str | None = None
    project: str | None = None
    prefixes: list[list[str]] = []
    seen: Seen
    cap: dict[str, float] | None = None
    """For a tool that moves money: the most that one call may move, by argument and currency."""
    exact: dict[str, list[str]] = Field(default={}, exclude=True)
    granted_by: str
    granted_at: datetime
    expires_at: datetime | None = None

    def reaches(self, assessed: Assessment) -> bool:
        if not self.seen.covers(assessed.seen):
            return False
        if self.cap is None or assessed.money is None:
            return self.cap is None and assessed.money is None
        return Money(amounts=self.cap, exact=self.exact).covers(assessed.money)


def covering(grants: Iterable[Grant], assessed: Assessment) -> Grant | None:
    """The grant that lets this call run, out of the live ones for its agent, caller and tool."""
    fitting = [grant for grant in grants if grant.reaches(assessed)]
    scopes = assessed.scopes() if fitting else []
    for grant in fitting:
        if grant.scope not in scopes:
            continue
        if grant.scope == "conversation" and grant.conversation == assessed.call.conversation:
            return grant
        if grant.scope == "project" and grant.project == assessed.project and assessed.starts_with(grant.prefixes):
            return grant
    return None


class Rejection(Record):
    """A rejection that stands: the same call in the same conversation is refused, and nobody is asked."""

    id: str
    """The id of the request that was rejected."""
    agent: str
    caller: str
    conversation: str
    tool: str
    arguments: dict[str, Any]
    edited_arguments: dict[str, Any] | None = None
    """If an approver had edited the call before it was rejected: that edit, which is refused as well."""
    reason: str
    rejected_by: str
    rejected_at: datetime


class NextCall(Record):
    """What becomes of the same call, once a grant is revoked or a rejection lifted."""

    may_run_unseen: bool
    note: str


class Tally(Record):
    """How often people decided one way about calls of one sort."""

    decision: Choice
    seen: Seen | None
    """None for calls that a rule on the tool's name must not let through."""
    count: int


class Suggestion(Record):
    agent: str
    tool: str
    effect: Literal["allow", "deny"]
    decisions: int
    evidence: str
    seen: list[Seen] = []
    """For `allow`: the sorts of call that it lets through."""


class Acceptance(Input):
    """Names the suggestion that a person accepts."""

    tool: Label
    effect: Literal["allow", "deny"]


class AcceptedRule(Suggestion):
    id: int
    accepted_by: str
    accepted_at: datetime

    def allows(self, assessed: Assessment) -> bool:
        return suggestible(assessed) and not assessed.money and any(seen.covers(assessed.seen) for seen in self.seen)


def suggestible(assessed: Assessment) -> bool:
    """Whether the tool's name says enough. It does not for a shell, or where a rule looked at the arguments."""
    plain = assessed.ruling.effect == "ask" and not assessed.ruling.conditional
    return plain and assessed.grantable and assessed.command is None


def suggest(agent: str, tool: str, tallies: list[Tally]) -> Suggestion | None:
    """A rule for a tool on which people have never disagreed."""
    counts = Counter[Choice]()
    for tally in tallies:
        counts[tally.decision] += tally.count
    total, named = counts.total(), [(tally.seen, tally.count) for tally in tallies if tally.seen]
    # However often a payment or a deletion was right, the next one may not be.
    mild = [(seen, count) for seen, count in named if seen.tier is not Tier.critical and not seen.moves_money]
    if counts["approve"] == total and sum(count for _, count in mild) >= ENOUGH["allow"]:
        evidence, sorts = f"{tool} was approved {total} times of {total}.", [seen for seen, _ in mild]
        return Suggestion(agent=agent, tool=tool, effect="allow", decisions=total, evidence=evidence, seen=sorts)
    if counts["reject"] == total and sum(count for _, count in named) >= ENOUGH["deny"]:
        evidence = f"{tool} was rejected {total} times of {total}."
        return Suggestion(agent=agent, tool=tool, effect="deny", decisions=total, evidence=evidence)
    return None

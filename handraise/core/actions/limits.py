"""Limits that add up: what a call adds to a total, and whether that would go over the limit."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import MAX_PREC, Context, Decimal
from functools import reduce
from itertools import islice
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from handraise.core.actions.conditions import reach
from handraise.core.actions.globs import ToolGlob, names
from handraise.core.actions.proposed import ProposedCall
from handraise.core.fields import Duration, Input, Label, Record, Storable, parse_duration
from handraise.core.text import excerpt, fold

EXACT = Context(prec=MAX_PREC)
_PATH = r"[^.\s]([^.]*[^.\s])?(\.[^.\s]([^.]*[^.\s])?)*"
_DIGITS = re.compile(r"[0-9]{1,100}(\.[0-9]{1,100})?([eE][+-]?[0-9]{1,2})?")


def add_up(amounts: Iterable[Decimal]) -> Decimal:
    """With no rounding, and written as people write it: 500, and not 500.00 or 5E+2."""
    return Decimal(f"{reduce(EXACT.add, amounts, Decimal()).normalize(EXACT):f}")


@dataclass(frozen=True)
class Share:
    """What one call adds to a limit, and to whose total."""

    key: str | None
    """Such as the customer, as text. Empty for the whole agent, and None if the call does not say."""
    digest: str
    """All that a total keeps of the key."""
    amount: Decimal
    """As much as can be read, and never negative. It counts if a person approves the call despite `problem`."""
    problem: str = ""
    """Why only a person can let the call through."""


class Limit(Input):
    """One entry of `limits`."""

    tool: ToolGlob
    """A tool's name, or a glob. All the tools that match share one total."""
    sum: Label | None = None
    """The argument to add up, such as `amount` or `items.price`. With none, calls are counted."""
    at_most: int | float
    """The highest total that calls may reach."""
    per: Label | None = None
    """What has a total of its own: `conversation`, `caller`, `metadata.KEY` or `arguments.KEY`. Or the agent."""
    within: Duration = "never"
    """How long a call counts for. The default is for ever."""
    then: Literal["ask", "deny"] = "ask"
    """What becomes of a call that would go over the limit."""
    reason: Annotated[str, Field(max_length=500), Storable] = ""
    """Shown to the reviewer, and to the agent on a denial."""

    @field_validator("at_most", mode="before")
    @classmethod
    def _a_size(cls, size: Any) -> Any:
        if type(size) not in (int, float) or not 0 <= size < 1e300:
            raise ValueError("must be a number from 0 up, without quotes")
        return size

    @field_validator("sum")
    @classmethod
    def _an_argument(cls, path: str | None) -> str | None:
        if path is not None and not re.fullmatch(_PATH, path):
            raise ValueError('must name an argument, such as "amount" or "items.price"')
        return path

    @field_validator("per")
    @classmethod
    def _a_key(cls, per: str | None) -> str | None:
        if per is not None and not re.fullmatch(rf"conversation|caller|(metadata|arguments)\.{_PATH}", per):
            raise ValueError('must be "conversation", "caller", "metadata.KEY" or "arguments.KEY"')
        return per

    @model_validator(mode="after")
    def _whole_calls(self) -> Self:
        if self.sum is None and self.at_most % 1:
            raise ValueError("with no `sum` it counts calls, so `at_most` must be a whole number")
        return self

    def __str__(self) -> str:
        size = f"{self.sum} up to {self.size}" if self.sum else f"up to {self.size} call{'s' * (self.size != 1)}"
        per, within = f" per {self.per}" if self.per else "", f" within {self.within}" * (self.within != "never")
        return f"{self.tool}: {size}{per}{within}"

    @property
    def size(self) -> Decimal:
        return add_up([Decimal(str(self.at_most))])

    @property
    def _summed(self) -> tuple[str, ...]:
        return tuple(self.sum.removeprefix("arguments.").split(".")) if self.sum else ()

    @property
    def measure(self) -> str:
        """What is recorded of each call. It stays the same when a limit's tools, size, window or effect change."""
        return json.dumps([".".join(self._summed), self.per or ""], ensure_ascii=False)

    def covers(self, tool: str) -> bool:
        return names(self.tool, tool)

    def start(self, at: datetime) -> datetime | None:
        """Calls that were allowed after this count."""
        span = parse_duration(self.within)
        return at - span if span else None

    def share_of(self, call: ProposedCall) -> Share:
        key, (amount, problem) = self._key(call), self._amount(call)
        if key is None:
            return Share(None, "", amount, f"The call has no single {self.per}")
        # A conversation's name is its caller's own. A model that spells a name anew must not get a new total.
        parts = [self.per, call.caller if self.per == "conversation" else None]
        spelled = fold(key) if (self.per or "").startswith("arguments.") else key
        return Share(key, hashlib.sha256(json.dumps([*parts, spelled]).encode()).hexdigest()[:32], amount, problem)

    def _key(self, call: ProposedCall) -> str | None:
        if self.per is None:
            return ""
        value, *more = reach(dict(call), tuple(self.per.split(".")))
        if more or not isinstance(value, str | int | float):
            return None
        if isinstance(value, str):
            return value if fold(value) else None
        return json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value)

    def _amount(self, call: ProposedCall) -> tuple[Decimal, str]:
        if self.sum is None:
            return Decimal(1), ""
        amounts, problem = [], ""
        for value in reach(call.arguments, self._summed):
            if isinstance(value, str) and _DIGITS.fullmatch(value):
                amounts.append(Decimal(value))
                # JSON has no exact decimals, so a tool that takes one gets it as text.
                if not _takes_a_number(call.parameters or {}, self._summed):
                    problem = "is text, and not a number"
            elif isinstance(value, bool) or not isinstance(value, int | float):
                problem = "is missing" if value is None else "is not a number"
            elif value < 0:
                problem = "is negative"
            else:
                amounts.append(Decimal(str(value)))
        return add_up(amounts), problem and f"The argument {'.'.join(self._summed)} {problem}"


def _takes_a_number(schema: dict[str, Any], path: tuple[str, ...]) -> bool:
    """Whether a tool's JSON Schema says that the argument at this path may be a number."""
    waiting: list[tuple[Any, tuple[str, ...]]] = [(schema, path)]
    for part, rest in islice(waiting, 1000):  # It grows on the way, and a schema may refer to itself.
        if not isinstance(part, dict):
            continue
        if not rest and "number" in (kinds if isinstance(kinds := part.get("type"), list) else [kinds]):
            return True
        referred = reach(schema, tuple(str(part["$ref"]).split("/")[1:])) if "$ref" in part else []
        choices = part["anyOf"] if isinstance(part.get("anyOf"), list) else []
        waiting += [(each, rest) for each in (*referred, *choices[:20], part.get("items"))]
        waiting += [(each, rest[1:]) for each in reach(part, ("properties", *rest[:1])) if rest]
    return False


@dataclass(frozen=True)
class Stop:
    """Why a limit does not let a call through unseen."""

    limit: Limit
    effect: Literal["ask", "deny"]
    reason: str
    """For a denial, the agent reads it, so it holds no total: other callers may have a part in that."""
    unclear: bool = False

    def beside(self, effect: str, reason: str) -> str:
        """The whole reason, given what the rules say."""
        return f"{self.reason} {reason}" if effect == self.effect == "ask" else self.reason


def stop_of(standings: Iterable[tuple[Limit, Share, Decimal]]) -> Stop | None:
    """The strictest of what some limits say, each given with the call's share and the total so far."""
    stops = []
    for limit, share, total in standings:
        named = f'the limit "{limit}"'
        if share.problem:
            stops.append(Stop(limit, "ask", f"{share.problem}, so it may go over {named}.", unclear=True))
        elif EXACT.add(total, share.amount) <= limit.size:
            continue
        elif limit.then == "deny":
            stops.append(Stop(limit, "deny", limit.reason or f"It would go over {named}."))
        else:
            facts = f"the total was {excerpt(str(total), 40)}, and this call adds {excerpt(str(share.amount), 40)}"
            stops.append(Stop(limit, "ask", f"{limit.reason} It would go over {named}: {facts}.".strip()))
    return max(
        stops, key=lambda stop: (stop.effect == "deny", stop.unclear and stop.limit.then == "deny"), default=None
    )


class CountedCall(Record):
    id: str | None
    """None once the request has been removed, or if it is not for this reviewer to see."""
    tool: str
    amount: Decimal
    at: datetime
    allowed_by: str | None = None
    decided_by: str | None = None


class Total(Record):
    """How far one customer, conversation or whole agent has filled a limit. Amounts are exact, and so text in JSON."""

    key: str | None
    """Empty for the whole agent. None where no call that still says it can be shown."""
    total: Decimal
    count: int
    """How many calls make it up."""


class _Named(Record):
    limit: Limit
    text: str
    """The limit in words."""


class LimitOfCall(_Named, Total):
    """Where a call that waits for a person stands against a limit."""

    adds: Decimal
    problem: str = ""
    """Why the call's key or amount cannot be read."""
    goes_over: bool
    """Whether the call would take the total above the limit."""
    calls: list[CountedCall]
    """The latest of those that make up the total."""


class LimitUse(_Named):
    """How full a limit is."""

    agent: str
    keys: int
    """How many keys have a total."""
    totals: list[Total]
    """The highest."""

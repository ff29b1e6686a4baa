"""What the classifier is told and what it answers."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum

MAX_LINE = 200_000
"""Characters in a shell line."""
MAX_DEPTH = 64


class Tier(StrEnum):
    """Compare tiers by `rank`: as strings they sort by the alphabet."""

    none = "none"
    low = "low"
    high = "high"
    critical = "critical"

    @property
    def rank(self) -> int:
        return _RANKS[self]


_RANKS = {tier: rank for rank, tier in enumerate(Tier)}


@dataclass(frozen=True)
class Risk:
    tier: Tier
    reason: str
    """Plain words for a reviewer. They quote no argument, which could be a secret."""
    kind: str
    """The class of verb: read, edit, run, change, send, publish, deploy, delete, pay, secret, guard or unknown."""

    @property
    def consequential(self) -> bool:
        return self.tier in (Tier.high, Tier.critical)


@dataclass(frozen=True)
class Surroundings:
    """Where a call runs, as far as that is known. Paths are absolute, and compared as text."""

    project: str | None = None
    """Editing is ordinary inside this folder. Defaults to `cwd`."""
    cwd: str | None = None
    home: str | None = None
    own_paths: Sequence[str] = ()
    """handraise's config and data, where they are not under the usual names."""
    own_ports: Sequence[int] = ()
    """handraise's ports, besides the usual ones."""


NOWHERE = Surroundings()


class Unreadable(Exception):
    """A call cannot be analysed. The message says why, in words for a reviewer."""


class Budget:
    """Bounds the work on one call, since loops, variables and nested shells can multiply a short line."""

    def __init__(self, size: int) -> None:
        self._left = 200_000 + 10 * min(size, MAX_LINE)
        self._depth = 0

    def spend(self, characters: int) -> None:
        self._left -= characters
        if self._left < 0:
            raise Unreadable("it is too large")

    @contextmanager
    def level(self) -> Iterator[None]:
        self.spend(20)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise Unreadable("it is nested too deeply")
        yield
        self._depth -= 1


def low(kind: str, reason: str) -> Risk:
    return Risk(Tier.low, reason, kind)


def high(kind: str, reason: str) -> Risk:
    return Risk(Tier.high, reason, kind)


def critical(kind: str, reason: str) -> Risk:
    return Risk(Tier.critical, reason, kind)


READS = Risk(Tier.none, "Only reads", "read")
EDITS = low("edit", "Changes files in the project")
RUNS = low("run", "Runs a program with no known risk")


def worst(risks: Iterable[Risk | None]) -> Risk:
    """The first of the highest tier. Within a tier, handraise itself and then credentials come first."""
    return max(
        (risk for risk in risks if risk),
        key=lambda risk: (risk.tier.rank, risk.kind == "guard", risk.kind == "secret"),
        default=READS,
    )


def words(text: str) -> frozenset[str]:
    """A table of words, written as one string."""
    return frozenset(text.split())

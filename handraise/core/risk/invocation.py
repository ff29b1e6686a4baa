"""One invocation of a program, as the rules for that program see it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

from handraise.core.risk.expansion import program_name
from handraise.core.risk.names import DEPLOYS_TO_PRODUCTION, names_production
from handraise.core.risk.paths import Places
from handraise.core.risk.tiers import Risk, Tier


class Rater(Protocol):
    files: dict[str, str]
    """What the line itself has written so far, by resolved path."""

    def rate(self, cmd: "Invocation") -> Risk: ...

    def line(self, text: str, places: Places, variables: Mapping[str, str] | None = None) -> Risk: ...


@dataclass(frozen=True)
class Invocation:
    words: Sequence[str]
    places: Places
    rater: Rater
    stdin: str | None = None
    assigns: Mapping[str, str] = field(default_factory=dict)
    piped_to: Sequence[str] = ()

    @property
    def program(self) -> str:
        return program_name(self.words[0])

    @property
    def args(self) -> list[str]:
        return list(self.words[1:])

    def inner(self, words: Sequence[str]) -> Risk:
        """The risk of a command that this one starts."""
        return self.rater.rate(replace(self, words=words))

    def line(self, text: str) -> Risk:
        """The risk of a shell line that this command runs."""
        return self.rater.line(text, self.places)

    def at(self, *folders: str) -> "Invocation":
        return replace(self, places=self.places.at(folders[-1])) if folders else self

    def in_production(self, risk: Risk) -> Risk:
        """A change is critical where the command's words or environment name production."""
        named = risk.tier is Tier.high and risk.kind in ("deploy", "change", "delete")
        words = [word for word in (*self.words, *self.assigns.values()) if " " not in word]
        return DEPLOYS_TO_PRODUCTION if named and any(map(names_production, words)) else risk


Rule = Callable[[Invocation], Risk]
Rules = dict[str, Rule | Risk]
"""The names of some programs, with spaces between them, and their rule or their one fixed risk."""

"""A numbered version of everything that decides what an agent answers and releases."""

import hashlib
from datetime import datetime
from typing import Any, Literal, Self

from handraise.core.agent import Agent
from handraise.core.example import Example, Lesson
from handraise.core.fields import Record
from handraise.core.gate import Gate
from handraise.core.model_choice import ModelChoice, name_of
from handraise.core.prompt import Precedent
from handraise.core.spans import Spans
from handraise.core.verdict import Check


class Spec(Record):
    """The part of a policy that comes from the config."""

    system_prompt: str = ""
    drafter: ModelChoice | None = None
    judge: ModelChoice | None = None
    """With `scorer`, it only says how long to wait and how often to try."""
    scorer: str | None = None
    checks: list[Check] = []
    options: list[str] = []
    refusal: str
    gate: Gate
    max_examples: int
    examples: list[Precedent] = []

    @classmethod
    def of(cls, agent: Agent) -> Self:
        return cls(
            system_prompt=agent.system_prompt or "",
            drafter=agent.drafter,
            judge=agent.judge_model if agent.judge.scorer is None else agent.judge.recorded(),
            scorer=None if agent.judge.scorer is None else name_of(agent.judge.scorer),
            checks=agent.judge.checklist,
            options=agent.options,
            refusal=agent.refusal,
            gate=agent.gate,
            max_examples=agent.learning.max_examples,
            examples=agent.examples,
        )

    @property
    def public(self) -> str:
        """What every prompt shows, and so no example need hide."""
        return "\n".join([self.system_prompt, self.refusal, *self.options])


Tunable = Literal["system_prompt", "certainty", "sensitive"]
# These choose among scores, or say how long to wait for one. None changes a draft or its score.
_CALLING = {"attempts", "model_timeout"}
_NO_EFFECT: Any = {
    "spec": {
        "refusal": True,
        "gate": {"certainty", "spot_checks", "max_error"},
        "drafter": _CALLING,
        "judge": _CALLING,
    },
    "tuned": True,
}


class Content(Record):
    """What a version holds. It never changes."""

    spec: Spec
    examples: Spans = []
    lessons: list[int] = []
    tuned: list[Tunable] = []
    """The settings in `spec` that an optimizer or an accepted suggestion changed."""

    def content(self) -> "Content":
        return Content(spec=self.spec, examples=self.examples, lessons=self.lessons, tuned=self.tuned)

    def behaviour(self) -> str:
        """The same for two versions that draft and score alike, so that evidence about one holds for the other."""
        return hashlib.sha256(self.content().model_dump_json(exclude=_NO_EFFECT).encode()).hexdigest()[:32]

    def tune(self, key: Tunable, value: Any) -> "Content":
        change: dict[str, Any] = {key: value}
        if key != "system_prompt":
            change = {"gate": self.spec.gate.model_copy(update=change)}
        changes = {"spec": self.spec.model_copy(update=change), "tuned": sorted({*self.tuned, key})}
        return self.content().model_copy(update=changes)

    def reconfigured(self, before: Spec, after: Spec) -> "Content":
        """Under a changed config. What was learned stays, and so does a tuned setting that the change left alone."""
        content = Content(spec=after, examples=self.examples, lessons=self.lessons)
        for key in self.tuned:
            if _setting(before, key) == _setting(after, key):
                content = content.tune(key, _setting(self.spec, key))
        return content


def _setting(spec: Spec, key: Tunable) -> Any:
    return getattr(spec if key == "system_prompt" else spec.gate, key)


class Policy(Content):
    agent: str
    version: int
    """0 for a candidate that is still being checked."""


VersionStatus = Literal["active", "candidate", "proving", "retired", "rolled_back", "superseded", "discarded"]
"""A `candidate` passed its check and waits for a person. One that is `proving` waits for spot checks."""
WAITING: tuple[VersionStatus, ...] = ("candidate", "proving")


class PolicyVersion(Record):
    """A policy with its place in the agent's history."""

    agent: str
    version: int
    status: VersionStatus
    created_at: datetime
    created_by: str
    reason: str
    base: int | None = None
    """The version that it was made from."""
    run: int | None = None
    """The learning run that checked it."""
    spec: Spec
    examples: int
    """How many it learned, with any that were withdrawn since."""
    lessons: list[Lesson]


class Change(Record):
    setting: str
    before: Any
    after: Any


class Diff(Record):
    """From version `before` to version `after`. Each list of examples holds the latest 100."""

    before: int
    after: int
    settings: list[Change]
    prompt: list[str]
    """The lines of a unified diff of the system prompt."""
    lessons_added: list[Lesson]
    lessons_removed: list[Lesson]
    examples_added: list[Example]
    examples_removed: list[Example]
    examples_added_count: int
    examples_removed_count: int

"""A numbered version of everything that decides what an agent answers and releases."""

import hashlib
import json
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import Field

from handraise.core.drafting.fitted_gate import FittedGate
from handraise.core.drafting.gate import Gate
from handraise.core.drafting.model_choice import ModelChoice, name_of, without_secrets
from handraise.core.drafting.prompt import Precedent
from handraise.core.drafting.verdict import Check
from handraise.core.fields import Record
from handraise.core.learning.example import Example, Lesson, Why
from handraise.core.learning.spans import Spans
from handraise.core.learning.tuning import Tuned, Tuning, in_force
from handraise.core.structured.sources import is_model

if TYPE_CHECKING:
    from handraise.core.agent import Agent


def _public(choice: ModelChoice | None) -> ModelChoice | None:
    return choice.recorded(base_url=without_secrets(choice.base_url)) if choice and choice.base_url else choice


class Spec(Record):
    """An agent's settings for drafting, judging and releasing."""

    system_prompt: str = ""
    drafter: ModelChoice | None = None
    judge: ModelChoice | None = None
    """With `scorer`, it only says how long to wait and how often to try."""
    scorer: str | None = None
    checks: list[Check] = []
    options: list[str] = []
    # Left out where there is none, so that the versions of an agent without one are stored and compared as ever.
    schema: dict[str, Any] | None = Field(default=None, exclude_if=lambda schema: schema is None)  # type: ignore[assignment]
    schema_model: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """The pydantic model that `schema` came from, whose validators an answer must pass too."""
    refusal: str
    gate: Gate
    max_examples: int
    examples: list[Precedent] = []

    @classmethod
    def of(cls, agent: "Agent") -> Self:
        return cls(
            system_prompt=agent.system_prompt or "",
            drafter=_public(agent.drafter),
            judge=_public(agent.judge_model if agent.judge.scorer is None else agent.judge.recorded()),
            scorer=None if agent.judge.scorer is None else name_of(agent.judge.scorer),
            checks=agent.judge.checklist,
            options=agent.options,
            schema=agent.json_schema,
            schema_model=name_of(agent.schema) if is_model(agent.schema) else None,
            refusal=agent.refusal,
            gate=agent.gate,
            max_examples=agent.learning.max_examples,
            examples=agent.examples,
        )

    @property
    def public(self) -> str:
        """What every prompt shows, and so no example need hide."""
        shape = [json.dumps(self.schema, ensure_ascii=False)] if self.schema else []
        return "\n".join([self.system_prompt, self.refusal, *self.options, *shape])

    @property
    def functions(self) -> list[str]:
        """The user's Python models and scorer, each as "module:name"."""
        models = [str(choice.model) for choice in (self.drafter, self.judge) if choice]
        named = [model.removeprefix("python:") for model in models if model.startswith("python:")]
        return [*named, self.scorer] if self.scorer else named

    @property
    def shows_examples(self) -> bool:
        """Whether its drafter or its judge is given examples as text. `local` and a scorer are not."""
        readers = self.drafter, self.judge if self.scorer is None else None
        return self.max_examples > 0 and any(choice and choice.model != "local" for choice in readers)

    @property
    def can_fit_gate(self) -> bool:
        """`local` is itself fitted to the decisions, so what its score means changes with every version."""
        return self.judge is not None and (self.scorer is not None or self.judge.model != "local")

    def judging(self) -> str:
        """The same for two specs with one judge, so that a gate fitted under one suits the other."""
        judge = self.judge and self.judge.model_dump_json(exclude=_RETRY_SETTINGS)
        return _digest(f"{judge} {self.model_dump_json(include={'scorer', 'checks'})}")


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


# These choose among scores, or say how long to wait for one. None changes a draft or its score.
_RETRY_SETTINGS = {"attempts", "model_timeout"}
_NO_EFFECT: Any = {
    "spec": {
        "refusal": True,
        "gate": {"certainty", "spot_checks", "max_error"},
        "drafter": _RETRY_SETTINGS,
        "judge": _RETRY_SETTINGS,
    },
    "tuning": True,
    "fitted_gate": True,
}


class Content(Record):
    """What a version holds. It never changes."""

    spec: Spec
    """What the config said, with `tuning` applied. The other fields are what was learned."""
    examples: Spans = []
    lessons: list[int] = []
    tuning: Tuning = Tuning()
    fitted_gate: FittedGate | None = None

    def content(self) -> "Content":
        return Content(**{name: getattr(self, name) for name in Content.model_fields})

    def with_gate(self, gate: FittedGate | None) -> "Content":
        return self.content().model_copy(update={"fitted_gate": gate})

    @property
    def has_learned(self) -> bool:
        return self.content() != Content(spec=self.spec)

    def behaviour(self) -> str:
        """The same for two versions that draft and score alike, so that evidence about one holds for the other."""
        return _digest(self.content().model_dump_json(exclude=_NO_EFFECT))

    def under(self, config: Spec, tuning: Tuning | None = None) -> "Content":
        """What this learned, or with `tuning` in place of its own, on top of what a config says."""
        tuning, gate = tuning or self.tuning, config.gate
        prompt, certainty = (
            in_force(tuning.system_prompt, config.system_prompt),
            in_force(tuning.certainty, gate.certainty),
        )
        dropped = [topic for topic in tuning.topics_dropped if topic in gate.sensitive]
        tuning = tuning.model_copy(update={"system_prompt": prompt, "certainty": certainty, "topics_dropped": dropped})
        tuned = {
            "certainty": certainty.value if certainty else gate.certainty,
            "sensitive": tuning.topics(gate.sensitive),
        }
        settings = {
            "system_prompt": prompt.value if prompt else config.system_prompt,
            "gate": gate.model_copy(update=tuned),
        }
        content = self.with_gate(self.fitted_gate if config.judging() == self.spec.judging() else None)
        return content.model_copy(update={"spec": config.model_copy(update=settings), "tuning": tuning})

    def with_prompt(self, prompt: str) -> "Content":
        configured = self.tuning.system_prompt.in_place_of if self.tuning.system_prompt else self.spec.system_prompt
        tuned = in_force(Tuned[str](value=prompt, in_place_of=configured), configured)
        spec = self.spec.model_copy(update={"system_prompt": prompt})
        return self.content().model_copy(
            update={"spec": spec, "tuning": self.tuning.model_copy(update={"system_prompt": tuned})}
        )

    def holds_the_same(self, other: "Content") -> bool:
        return self.content().model_dump() == other.content().model_dump()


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
    """What the config said, with `tuning` applied."""
    tuning: Tuning = Tuning()
    fitted_gate: FittedGate | None = None
    """With `max_error`, what turns a verdict and its draft into the chance that a person would accept it."""
    examples: int
    """How many it learned, with any that were withdrawn since."""
    examples_in_use: int = 0
    """Those of them that were not withdrawn, erased or held back for confirming."""
    lessons: list[Lesson]


class Activating(Why):
    """The optional body of a promotion or a rollback."""

    active: int | None = None
    """The active version that the person saw. If another is active by now, nothing changes."""
    force: bool = False
    """Go back without running the `must_pass` cases. A promotion cannot be forced."""


class Activation(Record):
    """Something learned that a person wants live, under the config in force."""

    content: Content
    source: int | None = None
    """The version that holds it. None for an accepted suggestion."""
    reason: str
    promotes: bool = False
    """Then every case counts. To go back or to change the gate, only the `must_pass` ones do."""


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

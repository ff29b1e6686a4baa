"""A numbered version of everything that decides what an agent answers and releases."""

from datetime import datetime
from typing import Literal, Self

from handraise.core.agent import Agent
from handraise.core.fields import Record
from handraise.core.gate import Gate
from handraise.core.model_choice import ModelChoice, name_of
from handraise.core.prompt import Precedent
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


class Content(Record):
    """What a version holds. It never changes."""

    spec: Spec


class Policy(Content):
    agent: str
    version: int


class PolicyVersion(Policy):
    """A policy with its place in the agent's history."""

    status: Literal["active", "retired"]
    created_at: datetime
    created_by: str
    reason: str

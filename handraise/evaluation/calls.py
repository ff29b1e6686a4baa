"""An evaluation's model calls. Each is stored under all that went into it, so none is paid for twice or goes stale."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Any, Self

from pydantic_core import to_json

from handraise.core.drafting.fitted_gate import inputs_of, with_chance
from handraise.core.drafting.prompt import Context
from handraise.core.learning.policy import Policy
from handraise.core.step import Step
from handraise.drafting.named_models import NamedModels
from handraise.drafting.pipeline import Pipeline
from handraise.evaluation.call_log import CallLog
from handraise.evaluation.fingerprint import fingerprint
from handraise.store.database import Store
from handraise.store.learning import counters


def digest(*parts: object) -> str:
    return hashlib.sha256(to_json(parts)).hexdigest()[:40]


@dataclass(frozen=True)
class Digests:
    """What stands behind a set-up's drafts, and behind its verdicts. A changed judge leaves the drafts good."""

    drafter: str
    judge: str

    @classmethod
    async def of(cls, store: Store, models: NamedModels, policy: Policy) -> Self:
        """Raises `ConfigError` where this worker lacks a function or a key."""
        agent, spec = policy.agent, policy.spec
        async with store.read() as db:
            common = version("handraise"), agent, (await counters.read(db, agent)).withdrawals
        code = {name: fingerprint(function) for name, function in models.behind(agent, spec).items()}
        unjudged = spec.model_copy(update={"judge": None, "scorer": None, "checks": []})
        drafting = (
            policy if spec.drafter and spec.drafter.model == "local" else policy.model_copy(update={"spec": unjudged})
        )
        return cls(
            drafter=digest(common, drafting.behaviour(), [code[name] for name in unjudged.functions]),
            judge=digest(common, policy.behaviour(), code),
        )


class StoredCalls(Pipeline):
    """For one row under one set-up."""

    def __init__(self, paying: Pipeline, log: CallLog, digests: Digests) -> None:
        super().__init__(paying.models, paying.policies)
        self._paying, self._log, self._digests = paying, log, digests
        self.calls = self.reused = 0

    async def draft(self, policy: Policy, query: str, context: Context, **redraft: Any) -> Step:
        key = digest("draft", self._digests.drafter, query, context, redraft)
        return await self._once(key, partial(self._paying.draft, policy, query, context, **redraft))

    async def judge(self, policy: Policy, query: str, context: Context, draft: str, **more: Any) -> Step:
        key = digest("verdict", self._digests.judge, query, context, draft, more)
        step = await self._once(key, partial(self._paying.judge, policy, query, context, draft, **more))
        assert step.verdict is not None
        # A stored verdict may be from a version with another fitted gate.
        inputs = inputs_of(step.verdict, draft, query, context) if policy.fitted_gate else {}
        verdict = with_chance(step.verdict, inputs, policy.fitted_gate, policy.spec.gate.hard_fail)
        return step.model_copy(update={"verdict": verdict})

    async def _once(self, key: str, call: Callable[[], Awaitable[Step]]) -> Step:
        self.calls += 1
        if step := await self._log.find(key):
            self.reused += 1
            return step
        step = await call()
        await self._log.keep((key, step))
        return step

"""What a policy version knows: its nearest examples, its `local` classifier, and the score that it trusts."""

import asyncio
from dataclasses import dataclass, field

from handraise.backend import Backend
from handraise.core.gate import Bar
from handraise.core.options import choice_of
from handraise.core.policy import Policy
from handraise.core.prompt import Precedent
from handraise.core.proof import prove
from handraise.models.local.classifier import Classifier
from handraise.models.local.embedder import embedder


@dataclass(frozen=True)
class Recalled:
    system_prompt: str
    """With the active lessons."""
    examples: list[Precedent] = field(default_factory=list)
    avoid: list[Precedent] = field(default_factory=list)


class Knowledge:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._classifiers: dict[tuple[str, int], Classifier] = {}

    async def recall(self, policy: Policy, query: str) -> Recalled:
        return Recalled(policy.spec.system_prompt, policy.spec.examples[: policy.spec.max_examples])

    async def votes(self, policy: Policy, query: str) -> dict[str, float]:
        """The `local` model's vote share for each option."""
        return await asyncio.to_thread(self._votes, policy, query)

    def _votes(self, policy: Policy, query: str) -> dict[str, float]:
        key, spec = (policy.agent, policy.version), policy.spec
        if key not in self._classifiers:
            choices = [choice_of(example.answer, spec.options) or "" for example in spec.examples]
            vectors = embedder().embed([example.query for example in spec.examples])
            self._classifiers[key] = Classifier.fit(spec.options, vectors, choices)
        shares = self._classifiers[key].scores(embedder().embed([query]))[0]
        return dict(zip(spec.options, map(float, shares), strict=True))

    async def bar(self, policy: Policy) -> Bar:
        gate = policy.spec.gate
        if gate.max_error is None:
            return Bar(threshold=gate.certainty)
        proof = prove([], gate.max_error)
        return Bar(threshold=proof.threshold, checks_needed=proof.needed)

"""A gate fitted to people's decisions: from a verdict and its draft to the chance that they would accept it."""

import math

from handraise.core.drafting.prompt import Context
from handraise.core.drafting.support import signs_of
from handraise.core.drafting.verdict import Verdict
from handraise.core.fields import Record

Inputs = dict[str, float]
"""What the gate knows of one draft, by name. One that is missing counts as 0."""
CHECK = "check."
"""Before a check's id, in the name of its input."""
_MOST_CHECKS = 50
_LEAST_CHANCE = 0.01


class FittedGate(Record):
    """A logistic regression. It holds numbers, and none of the text that it was fitted to."""

    decisions: int
    """How many it was fitted to."""
    start: float
    """The threshold at which its proof begins."""
    bias: float
    weights: dict[str, float]
    typical: Inputs
    """Each input's mean among the drafts that people accepted."""

    def chance(self, inputs: Inputs) -> float:
        pull = 0.0
        for name, weight in self.weights.items():  # Quicker than `sum`, and a proof asks this of every check.
            pull += weight * inputs.get(name, 0.0)
        return max(round((1 + math.tanh((self.bias + pull) / 2)) / 2, 6), _LEAST_CHANCE)

    def score(self, inputs: Inputs, hard_fail: float) -> float:
        """The chance, or 0 below `hard_fail`. No threshold of a fitted gate is as low as that."""
        return self.chance(inputs) if inputs["score"] >= hard_fail else 0.0

    def pulls(self, inputs: Inputs) -> dict[str, float]:
        """What each input adds to the log odds, beside a typical accepted draft."""
        return {name: weight * (inputs.get(name, 0.0) - self.typical[name]) for name, weight in self.weights.items()}


def inputs_of(verdict: Verdict, draft: str, query: str, context: Context) -> Inputs:
    score = verdict.score
    # Many judges crowd their scores near 0 and 1, and the odds spread those out.
    found = {"odds": math.log((score + 0.01) / (1.01 - score)), **signs_of(draft, query, context)}
    found |= {CHECK + check.id: check.score for check in verdict.checks[:_MOST_CHECKS]}
    return {"score": score} | {name: round(value, 4) for name, value in found.items() if value}


def with_chance(verdict: Verdict, inputs: Inputs, fitted: FittedGate | None, hard_fail: float) -> Verdict:
    return verdict.model_copy(update={"chance": fitted and fitted.score(inputs, hard_fail)})

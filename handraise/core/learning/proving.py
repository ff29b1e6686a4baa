"""The bar that the pool proves for a version: on the judge's score, or on its fitted gate's."""

from collections.abc import Sequence
from typing import NamedTuple

from handraise.core.drafting.fitted_gate import FittedGate, Inputs
from handraise.core.drafting.gate import Bar, Gate
from handraise.core.proof import RISK, contradicts, prove

FITTED_RISK = 0.05
"""The fitted gate's part of `RISK`. The judge's score has the rest, so a version may use whichever proves more."""


class Checked(NamedTuple):
    score: float | None
    """The judge's. None where no threshold would release the draft."""
    wrong: bool
    inputs: Inputs | None = None
    taught: bool = False
    """An adopted row that teaches the gate. It is as random as the pool, so it still tests the judge's score."""


class Proven(NamedTuple):
    bar: Bar
    released: float
    """The share of the pool that meets the bar."""


def evidence_for(checks: Sequence[Checked], fitted: FittedGate | None) -> Sequence[Checked]:
    """A fitted gate is never tested on what taught it."""
    return checks if fitted is None else [check for check in checks if not check.taught]


def scored(checks: Sequence[Checked], gate: Gate, fitted: FittedGate | None) -> list[tuple[float, bool]]:
    """(score, wrong) of the checks that some threshold releases, in their order. With `fitted`, the score is its."""
    if fitted is None:
        return [(check.score, check.wrong) for check in checks if check.score is not None]
    chance_of, hard_fail = fitted.score, gate.hard_fail
    return [
        (chance, check.wrong)
        for check in evidence_for(checks, fitted)
        if check.score is not None and check.inputs and (chance := chance_of(check.inputs, hard_fail))
    ]


def proven(checks: Sequence[Checked], gate: Gate, fitted: FittedGate | None) -> Proven:
    max_error = gate.max_error
    assert max_error is not None
    # Both gates' shares are of the same rows, or chance would make one of two equal gates look better.
    pool = [check for check in checks if not check.taught] or checks

    def under(fit: FittedGate | None, risk: float) -> Proven:
        scores = scored(checks, gate, fit)
        proof = prove(scores, max_error, start=fit.start if fit else None, risk=risk)
        bar = Bar(threshold=proof.threshold, checks_needed=proof.needed, fitted=fit is not None)
        if proof.threshold is None:
            return Proven(bar, 0.0)
        meeting = sum(score >= proof.threshold for score, _ in (scores if fit else scored(pool, gate, None)))
        return Proven(bar, meeting / len(pool))

    if fitted is None:
        return under(None, RISK)
    both = under(None, RISK - FITTED_RISK), under(fitted, FITTED_RISK)
    return max(both, key=lambda found: (found.released, -found.bar.checks_needed))


def proves_more(checks: Sequence[Checked], gate: Gate, new: FittedGate | None, old: FittedGate | None) -> bool:
    """Whether `new` should take the place of `old`. None is the judge's score alone, which a fit must also beat."""
    released = proven(checks, gate, new).released
    return released > 0 and all(
        released > proven(checks, gate, rival).released for rival in (old, None) if rival != new
    )


def is_contradicted(checks: Sequence[Checked], gate: Gate, fitted: FittedGate | None, bar: Bar) -> bool:
    """Whether the newest of these checks, given oldest first, show that the bar has stopped holding."""
    if bar.threshold is None or gate.max_error is None:
        return False
    found = scored(checks, gate, fitted if bar.fitted else None)
    return contradicts([wrong for score, wrong in found if score >= bar.threshold], gate.max_error)

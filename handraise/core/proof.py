"""What spot checks prove about the error rate, and the rules of their pool.

docs/explanation/error-rate.md has the reasoning.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from statistics import NormalDist
from typing import TypeVar

CONFIDENCE = 0.9
RISK = 1 - CONFIDENCE
POOL_TARGET = 500
"""With `max_error`, spot checks are drawn at `FILLING_RATE` until the pool holds this many."""
POOL_LIMIT = 1000
"""The pool is the latest checks, up to this many."""
FILLING_RATE = 0.3
DEFAULT_RATE = 0.02

_GRID = [step / 100 for step in range(99, -1, -1)]
# Bets on the true error rate, as a share of `max_error`, and the stake on each. Any stakes that sum to 1 are valid.
# The first bet pays early, and the others suit a full pool.
_BETS = {0.1: 0.24, 0.55: 0.56, 0.65: 0.2}
_START_SHARE = 0.4
_LEAST_START_SHARE = 0.1
_ALARM = math.log(1000)

Check = TypeVar("Check")


@dataclass(frozen=True)
class Proof:
    threshold: float | None
    """The laxest score that is proven safe to release. None: release nothing."""
    needed: int
    """How many more checks a proof takes if all are right and score high. 0 once there is one."""
    checked: int
    """The checks at or above the threshold or, with no proof, above the one that is being tried."""
    wrong: int
    """How many of `checked` were wrong."""


def prove(
    checks: Sequence[tuple[float, bool]], max_error: float, *, start: float | None = None, risk: float = RISK
) -> Proof:
    """The laxest threshold above which these (score, wrong) pairs prove an error rate of at most `max_error`.

    `start` is the first threshold to try. It must have been chosen without these checks' results.
    """
    if not 0 < max_error < 1:
        raise ValueError(f"max_error must lie between 0 and 1, not {max_error}.")
    steps = _steps(checks, start)
    if not steps:
        return Proof(None, _needed(0, 0, max_error, risk), 0, 0)
    if start is None:
        # A start with few checks above it could never pass. This one depends on the scores alone.
        first = min(range(len(steps)), key=lambda i: abs(math.log(steps[i][1] / len(checks) / _START_SHARE)))
        steps = steps[first:]
    _, checked, wrong = steps[0]
    proof = Proof(None, _needed(checked, wrong, max_error, risk), checked, wrong)
    for threshold, checked, wrong in steps:
        if not _proves(checked, wrong, max_error, risk):
            break
        proof = Proof(threshold, 0, checked, wrong)
    return proof


def most_promising(labels: Sequence[tuple[float, bool]], max_error: float) -> float:
    """The threshold that other (score, wrong) pairs than the pool's show to be the likeliest to pass."""

    def margin(step: tuple[float, int, int]) -> float:
        # In standard errors, below the rate that a pool can just prove, and with one more wrong answer for luck.
        _, checked, wrong = step
        return (0.8 * max_error * checked - wrong - 1) / math.sqrt(checked)

    steps = [step for step in _steps(labels) if step[1] >= _LEAST_START_SHARE * len(labels)]
    return max(steps, key=margin)[0] if steps else _GRID[0]


def contradicts(wrongs: Sequence[bool], max_error: float) -> bool:
    """Whether the newest of these results, given oldest first, show an error rate above `max_error`. Page's CUSUM."""
    for rise in (min(max_error, (1 - max_error) / 2), 0.3 * (1 - max_error)):  # A slow drift, and a sudden break.
        if_wrong, if_right = math.log1p(rise / max_error), math.log1p(-rise / (1 - max_error))
        if max(accumulate(if_wrong if wrong else if_right for wrong in reversed(wrongs)), default=0) >= _ALARM:
            return True
    return False


def _steps(checks: Sequence[tuple[float, bool]], start: float | None = None) -> list[tuple[float, int, int]]:
    """(threshold, checked, wrong) from strict to lax. One that adds no check has no evidence, so is left out."""
    scores = sorted([score for score, _ in checks if score >= 0])
    wrongs = sorted([score for score, wrong in checks if wrong and score >= 0])
    steps: list[tuple[float, int, int]] = []
    below = len(scores)
    for threshold in _GRID:
        if below and scores[below - 1] >= threshold and (start is None or threshold <= start):
            below = bisect_left(scores, threshold)
            steps.append((threshold, len(scores) - below, len(wrongs) - bisect_left(wrongs, threshold)))
    return steps


def _proves(checked: int, wrong: int, max_error: float, risk: float) -> bool:
    """A mixture of likelihood ratios. By Ville's inequality, it may be looked at after every check."""
    logs = [
        math.log(stake)
        + wrong * math.log(share)
        + (checked - wrong) * (math.log1p(-share * max_error) - math.log1p(-max_error))
        for share, stake in _BETS.items()
    ]
    top = max(logs)
    return top + math.log(sum(math.exp(log - top) for log in logs)) >= -math.log(risk)


@lru_cache(maxsize=4096)
def _needed(checked: int, wrong: int, max_error: float, risk: float) -> int:
    def proves(more: int) -> bool:
        return _proves(checked + more, wrong, max_error, risk)

    most = 1
    while not proves(most):
        most *= 2
    return bisect_left(range(most), True, key=proves)


def error_interval(wrong: int, n: int) -> tuple[float, float]:
    """Wilson's 90% interval for the error rate, given `wrong` of `n` checks. With no checks it is (0, 1)."""
    if not 0 <= wrong <= n:
        raise ValueError(f"{wrong} of {n} checks cannot be wrong.")
    if n == 0:
        return 0.0, 1.0
    z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)
    centre = (wrong + z * z / 2) / (n + z * z)
    half = z * math.sqrt(wrong * (n - wrong) / n + z * z / 4) / (n + z * z)
    return (centre - half if wrong else 0.0), (centre + half if wrong < n else 1.0)


def pool_wanted(is_free_text: bool, threshold: float | None, is_fitted: bool) -> int:
    """How far to fill the pool. Free text seldom has a proof to spare, so more checks release more of it."""
    return POOL_LIMIT if is_free_text and (threshold is None or is_fitted) else POOL_TARGET


def spot_check_rate(
    spot_checks: float | None, max_error: float | None, pool_size: int, *, wanted: int = POOL_TARGET
) -> float:
    """The chance that a request, released or held, is drawn into the pool as it arrives."""
    if spot_checks is not None:
        return spot_checks
    if max_error is None:
        return 0.0
    return FILLING_RATE if pool_size < wanted else DEFAULT_RATE


def split_pool(checks: Sequence[Check]) -> tuple[Sequence[Check], Sequence[Check]]:
    """Split checks, given oldest first, into those that have left the pool and may teach, and the pool itself."""
    return checks[:-POOL_LIMIT], checks[-POOL_LIMIT:]

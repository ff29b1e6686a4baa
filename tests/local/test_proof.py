import random

import numpy as np
import pytest
from scipy.stats import binomtest

from handraise.core.proof import POOL_LIMIT, Proof, error_interval, prove, split_pool, spot_check_rate


def checks(score, right, wrong=0):
    return [(score, False)] * right + [(score, True)] * wrong


def test_it_takes_71_right_answers_at_best():
    assert prove([], 0.05) == Proof(None, needed=71, checked=0, wrong=0)
    assert prove(checks(0.95, 70), 0.05) == Proof(None, needed=1, checked=70, wrong=0)
    assert prove(checks(0.95, 71), 0.05) == Proof(0.95, needed=0, checked=71, wrong=0)


@pytest.mark.parametrize("max_error", [0.01, 0.05, 0.5, 0.99])
def test_needed_is_exactly_how_many_right_answers_are_missing(max_error):
    needed = prove(checks(0.9, 0, wrong=3), max_error).needed

    assert prove(checks(0.9, needed - 1, wrong=3), max_error).threshold is None
    assert prove(checks(0.9, needed, wrong=3), max_error).threshold == 0.9


def test_the_threshold_is_the_laxest_that_is_proven():
    pool = checks(0.955, 200) + checks(0.705, 98, wrong=2) + checks(0.5, 50, wrong=50)

    assert prove(pool, 0.05) == Proof(0.7, needed=0, checked=300, wrong=2)


def test_the_walk_stops_at_the_first_failure():
    pool = checks(0.9, 400) + checks(0.8, 0, wrong=15) + checks(0.7, 585)

    assert prove([(0.7, wrong) for _, wrong in pool], 0.05).threshold == 0.7
    assert prove(pool, 0.05).threshold == 0.9


def test_a_few_high_scores_do_not_stop_the_walk_before_it_starts():
    assert prove(checks(0.99, 3) + checks(0.6, 200), 0.05).threshold == 0.6


def test_scores_below_every_check_are_not_released():
    assert prove(checks(0.8, 1000), 0.05).threshold == 0.8


@pytest.mark.parametrize("max_error", [0.05, 0.2])
def test_looking_after_every_check_passes_a_bad_threshold_in_at_most_a_tenth_of_runs(max_error):
    """Exact, for the hardest case: a true error rate right at the limit."""
    unproven = np.zeros(POOL_LIMIT + 1)  # The chance of having no proof so far, by the number of wrong answers.
    unproven[0], passing = 1, 0
    for size in range(1, POOL_LIMIT + 1):
        unproven = unproven * (1 - max_error) + np.roll(unproven, 1) * max_error
        while prove(checks(0.9, size - passing, passing), max_error).threshold is not None:
            passing += 1
        unproven[:passing] = 0

    assert 0.05 < 1 - unproven.sum() <= 0.1


def test_the_promise_holds_over_the_whole_grid_when_errors_rise_as_scores_fall():
    def run(seed):
        chance = random.Random(seed)
        scores = [chance.random() for _ in range(600)]
        pool = [(score, chance.random() < 0.3 * (1 - score)) for score in scores]
        return [prove(pool[:size], 0.1).threshold or 1 for size in range(50, 601, 50)]

    # Above a threshold t, 0.15 * (1 - t) of the answers are wrong, which is over 10% below t = 1/3.
    laxest = [min(run(seed)) for seed in range(100)]

    assert sum(threshold < 1 / 3 for threshold in laxest) <= 10
    assert sum(threshold < 1 for threshold in laxest) >= 30


@pytest.mark.parametrize("max_error", [0, 1, float("nan")])
def test_an_impossible_target_is_refused(max_error):
    with pytest.raises(ValueError, match="between 0 and 1"):
        prove([], max_error)


@pytest.mark.parametrize(("wrong", "n"), [(0, 1), (0, 71), (3, 100), (40, 40)])
def test_the_interval_is_wilsons(wrong, n):
    assert error_interval(wrong, n) == pytest.approx(tuple(binomtest(wrong, n).proportion_ci(0.9, "wilson")))


def test_no_checks_say_nothing_about_the_error_rate():
    assert error_interval(0, 0) == (0, 1)


@pytest.mark.parametrize(
    ("spot_checks", "max_error", "pool", "rate"),
    [(None, 0.05, 499, 0.3), (None, 0.05, 500, 0.02), (0.1, 0.05, 0, 0.1), (0.1, None, 0, 0.1), (None, None, 0, 0)],
)
def test_the_share_that_is_drawn(spot_checks, max_error, pool, rate):
    assert spot_check_rate(spot_checks, max_error, pool) == rate


def test_checks_leave_the_pool_oldest_first_and_only_when_it_is_full():
    assert split_pool([1, 2]) == ([], [1, 2])
    assert split_pool(range(POOL_LIMIT + 2)) == (range(2), range(2, POOL_LIMIT + 2))

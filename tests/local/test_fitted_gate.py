"""The pure parts of the fitted gate, and the promise over the whole procedure."""

import random
from statistics import fmean
from string import ascii_letters, ascii_lowercase

import pytest

from benchmarks.gate import Live, adopting, serving
from handraise.core.drafting.fitted_gate import inputs_of, with_chance
from handraise.core.drafting.gate import Bar, Gate, Route, route
from handraise.core.drafting.objections import objections
from handraise.core.drafting.prompt import Context
from handraise.core.drafting.support import signs_of, unsupported
from handraise.core.drafting.verdict import CheckScore, Verdict
from handraise.core.learning.gate_fitting import fit
from handraise.core.learning.proving import Checked, proven, proves_more
from handraise.core.proof import contradicts, prove
from tests.support.grounded import BAD, CONTEXT, GOOD, QUERY, inputs, marked

GATE = Gate(max_error=0.1)


def fitted_to(rows, gate=GATE):
    return fit([(row.inputs, row.wrong) for row in rows], gate.max_error, gate.hard_fail)


def grounded(count, seed=0):
    return [Checked(row.inputs["score"], not row.acceptable, row.inputs) for row in marked(count, seed)]


@pytest.mark.parametrize(
    ("document", "draft", "parts"),
    [
        ("Returns take 30 days.", "RETURNS take 30 days!", []),
        ("Returns take 30 days.", "Returns take 90 days, with a free pickup.", ["90", "with a free pickup"]),
        ("It costs $1,200.00.", "It costs 1200.", []),
        ("It costs 1.5 euros.", "It costs 15 euros.", ["15"]),
        ("Order 7 has shipped.", "Order 4711 has shipped.", []),
        ("Die Lieferung dauert 3 Tage.", "Die Lieferungen dauern 3 Tage, völlig kostenlos.", ["völlig kostenlos"]),
        ("Доставка занимает три дня.", "Доставку занимает три дня бесплатно.", ["бесплатно"]),
        ("退货需要30天。", "退货需要３０天，免费取件。", ["免费取件"]),
        ("वापसी में 30 दिन लगते हैं।", "वापसी में ३० दिन लगते हैं, बिल्कुल मुफ़्त।", ["बिल्कुल मुफ़्त"]),
    ],
)
def test_the_parts_that_no_source_holds_are_found_in_any_script(document, draft, parts):
    found = unsupported(draft, "Where is order 4711?", Context(documents=[document]))

    assert [draft[start:end] for start, end, *_ in found] == parts


def test_a_tools_result_supports_a_draft_and_with_no_source_nothing_is_marked():
    result = Context(messages=[{"role": "tool", "content": "Balance: 12 euros"}])

    assert signs_of("Balance 12 euros", "Hm?", result)["unsupported_share"] == 0
    assert unsupported("Balance 12 euros", "Hm?", Context()) == []
    assert signs_of("", "", Context())["no_documents"] == 1


def test_a_fitted_gate_releases_nothing_sensitive_or_below_hard_fail():
    fitted, bar = fitted_to(grounded(100)), Bar(threshold=0.01, fitted=True)

    def routed(**verdict):
        found = with_chance(Verdict(**verdict), inputs(GOOD, verdict["score"]), fitted, 0.4)
        return route(found, bar, hard_fail=0.4).route

    assert routed(score=0.4) is Route.RELEASE
    assert routed(score=0.39) is routed(score=0.9, sensitive=["legal"]) is Route.REVIEW
    assert route(Verdict(score=1), bar).route is Route.REVIEW
    assert proven([Checked(0.3, False, inputs(GOOD, 0.3))] * 500, GATE, fitted).bar.fitted is False


def test_a_fit_takes_both_kinds_of_decision_and_must_beat_the_judges_score():
    rows = grounded(400)
    right = [row for row in rows if not row.wrong]
    wrong = [row for row in rows if row.wrong]

    assert fitted_to(right) is fitted_to(right[:10] + wrong[:9]) is fitted_to(right[:9] + wrong[:10]) is None
    assert fitted_to(right[:10] + wrong[:10]).decisions == 20
    assert proves_more(grounded(400, seed=1), GATE, fitted_to(rows), None)
    assert not proves_more(right, GATE, fitted_to(rows), None)


def test_an_agent_whose_best_quarter_is_good_gets_a_proof():
    chance = random.Random(0)
    scores = [chance.uniform(0.4, 1) for _ in range(3000)]
    rows = [Checked(s, chance.random() < (0.01 if s > 0.85 else 0.6), {"score": s}) for s in scores]

    [live] = adopting(rows, GATE, 0, [len(rows)])

    assert prove([(row.score, row.wrong) for row in rows], 0.1).threshold is None
    assert 0.24 < fmean(map(live.releases, rows)) < 0.3


def test_the_words_name_what_lowered_the_chance():
    verdict, context = Verdict(score=0.9, checks=[CheckScore(id="tone", score=0.2)]), Context(**CONTEXT)
    number = "No source holds the number 90."
    words = "40% of its words are in no document, with a stretch of 3 words."

    plain, parts = objections(verdict, BAD, QUERY, context, None, 0.8)
    learned, _ = objections(verdict, BAD, QUERY, context, fitted_to(grounded(300)), 0.8)

    assert plain == ["The check tone scored 0.20.", number, words]
    assert [part.text for part in parts] == ["90", "with free pickup"]
    assert learned[0] == words and "tone" not in "".join(learned), "no decision has shown that tone matters"
    assert objections(verdict, GOOD, QUERY, context, fitted_to(grounded(300)), 0.8) == ([], [])
    assert inputs_of(verdict, BAD, QUERY, context)["check.tone"] == 0.2


def test_a_break_is_noticed_within_a_few_checks_and_a_steady_rate_seldom_is():
    def alarm_after(rate, seed):
        chance, wrongs = random.Random(seed), []
        for count in range(1, 301):
            wrongs.append(chance.random() < rate)
            if wrongs[-1] and contradicts(wrongs, 0.1):
                return count
        return None

    assert contradicts([False] * 1000 + [True] * 6, 0.1) and not contradicts([True] * 6 + [False] * 100, 0.1)
    assert fmean(alarm_after(0.5, seed) for seed in range(50)) < 20
    assert fmean(alarm_after(0.25, seed) for seed in range(50)) < 100
    assert sum(alarm_after(0.07, seed) is not None for seed in range(100)) <= 3


def traffic(seed, noise, wrong=lambda inputs: 0.301):
    chance = random.Random(seed)
    found = ({name: chance.uniform(0.4, 1) for name in ("score", *noise)} for _ in range(600))
    return [Checked(row["score"], chance.random() < wrong(row), row) for row in found]


def test_the_promise_holds_over_every_refit_and_the_choice_between_gates():
    """The hardest case: all drafts are wrong just too often, so any proof at any time breaks the promise."""
    gate = Gate(max_error=0.3, spot_checks=0.5)

    def fitted_to_its_own_pool(pool):
        return Live(gate).after_run(fitted_to(pool, gate), pool)

    runs = (serving(traffic(seed, "abc"), gate, seed, every=40) for seed in range(150))
    broken = fmean(any(live.bar.threshold is not None for live in run) for run in runs)
    peeking = (fitted_to_its_own_pool(traffic(seed, ascii_lowercase)) for seed in range(20))

    assert 0 < broken <= 0.1
    assert fmean(live.bar.threshold is not None for live in peeking) > 0.5, "this count can find a broken promise"


def test_the_promise_holds_over_adoption_with_its_split_its_fits_and_its_choice_between_gates(monkeypatch):
    """The hardest case again, for a user who marks more rows and adopts the file again until it proves something."""
    gate = Gate(max_error=0.3)

    def broken(runs, noise):
        tries = (adopting(traffic(seed, noise), gate, seed, range(100, 601, 100)) for seed in range(runs))
        return fmean(any(live.bar.threshold is not None for live in each) for each in tries)

    assert 0 < broken(150, "abcdef") <= 0.1
    monkeypatch.setattr("handraise.core.learning.proving.evidence_for", lambda checks, fitted: checks)
    assert broken(20, ascii_letters) > 0.25, "this count finds a gate that is tested on the rows that taught it"


def test_an_adopted_gate_that_has_learned_something_keeps_the_promise_on_new_traffic():
    """The error rate passes the limit by degrees, so the proof must also stop at the right threshold."""
    gate = Gate(max_error=0.3)

    def wrong(inputs):
        return 1.5 * (1 - inputs["a"])

    later = [row for seed in (-1000, -1001) for row in traffic(seed, "abc", wrong)]
    lives = [live for seed in range(30) for live in adopting(traffic(seed, "abc", wrong), gate, seed, [600])]
    rates = [fmean([wrong(row.inputs) for row in later if live.releases(row)] or [0]) for live in lives]

    assert fmean(live.bar.fitted and live.bar.threshold is not None for live in lives) > 0.8
    assert fmean(rate > 0.3 for rate in rates) <= 0.1


def test_rows_that_taught_the_gate_test_the_judges_score_and_never_the_gate():
    gate = Gate(max_error=0.1)

    def taught(score_if_wrong):
        right, wrong = {"score": 0.9}, {"score": score_if_wrong, "asks": 1.0}
        return [Checked(0.9, False, right, taught=True), Checked(score_if_wrong, True, wrong, taught=True)] * 100

    by_score, by_fit = taught(0.5), taught(0.9)
    fitted = fitted_to(by_fit, gate)

    assert proven(by_score, gate, None).bar.threshold == 0.9
    assert proven(by_fit, gate, fitted).bar.threshold is None
    assert proven([*by_fit, *(row._replace(taught=False) for row in by_fit)], gate, fitted).released == 0.5

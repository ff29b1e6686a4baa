"""An evaluation's report, from its stored results."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from itertools import chain, zip_longest

from handraise.core.evaluation.report import Comparison, EvaluationReport, Figures, SetUp, ShownRow
from handraise.core.evaluation.row import EvaluatedRow, PastAnswer
from handraise.core.text import counted, excerpt
from handraise.evaluation.plans import RATES, Planner
from handraise.evaluation.tally import SHOWN, Change, Changes, Tally, estimate
from handraise.learning import adopted
from handraise.runtime.backend import Backend
from handraise.store import evaluation as evaluations
from handraise.store.database import Store
from handraise.store.evaluation import EvaluationRow

_BY_CHANCE = 0.05
_CHANGES: dict[Change, str] = {
    "right_released": "releases a right answer that was held",
    "wrong_held": "holds a wrong answer that was released",
    "mended": "releases a right answer in place of a wrong one",
    "wrong_released": "releases a wrong answer that was held",
    "right_held": "holds a right answer that was released",
    "broken": "releases a wrong answer in place of a right one",
}


async def pages_of(store: Store, id: int) -> AsyncIterator[list[EvaluatedRow]]:
    cursor = None
    while True:
        async with store.read() as db:
            page = await evaluations.rows(db, id, cursor, 500)
        yield page.items
        if (cursor := page.next) is None:
            return


async def report_of(backend: Backend, evaluation: EvaluationRow) -> EvaluationReport:
    tallies, changes = [Tally() for _ in evaluation.set_ups], Changes()
    taught, is_proven = (
        0,
        bool(evaluation.set_ups[0].policy.spec.gate.max_error and evaluation.set_ups[0].bar.threshold),
    )
    async for rows in pages_of(backend.store, evaluation.id):
        if is_proven:
            async with backend.store.read() as db:
                taught += await adopted.count_among(db, evaluation.agent, [row.key for row in rows])
        for row in rows:
            for tally, result in zip(tallies, row.results, strict=True):
                tally.add(row, result)
            if len(tallies) > 1:
                changes.add(row)
    wanted = [
        *chain(*changes.first.values()),
        *(n for t in tallies for w in (True, False) for n in t.disagreeing(wrong=w)),
    ]
    async with backend.store.read() as db:
        shown = await evaluations.some_rows(db, evaluation.id, wanted)
    per_day = evaluation.options.per_day
    active, *other = [
        await asyncio.to_thread(_figures, set_up, side, tallies[side], shown, per_day)
        for side, set_up in enumerate(evaluation.set_ups)
    ]
    described = backend.config.agents.get(evaluation.agent)
    notes = _notes(evaluation.set_ups, tallies, has_tools=bool(described and described.functions), taught=taught)
    return EvaluationReport(
        **vars(active),
        id=evaluation.id,
        agent=evaluation.agent,
        name=evaluation.name,
        per_day=per_day,
        calls=sum(tally.calls for tally in tallies),
        reused=sum(tally.reused for tally in tallies),
        notes=list(notes),
        against=_comparison(active, other[0], changes, shown) if other else None,
    )


def _shown(row: EvaluatedRow, side: int, change: str | None = None) -> ShownRow:
    answer, result = PastAnswer.of(row.cells), row.results[side]
    return ShownRow(
        line=row.line,
        query=excerpt(answer.query, 500),
        draft=excerpt(answer.draft or result.answer or "", 1000),
        score=result.score,
        acceptable=result.acceptable,
        reasons=result.findings[:20],
        change=change,
    )


def _figures(set_up: SetUp, side: int, tally: Tally, shown: Mapping[int, EvaluatedRow], per_day: int) -> Figures:
    gate, usage = set_up.policy.spec.gate, tally.usage
    released, wrong = estimate(tally.released, tally.rows), estimate(tally.wrong, tally.checked)
    summary = f"{tally.released:,} of {counted(tally.rows, 'row')} would be released."
    if set_up.bar.threshold is None:
        summary = "Nothing would be released, because no threshold is proven for max_error yet."
    elif tally.checked:
        labelled = "" if tally.checked == tally.released else f" the {tally.checked:,} with a label among"
        summary += f" Of{labelled} those, {tally.wrong:,} {'is' if tally.wrong == 1 else 'are'} wrong."
    return Figures(
        set_up=set_up.name,
        rows=tally.rows,
        released=tally.released,
        wrong=tally.wrong,
        checked=tally.checked,
        failed=tally.failed,
        released_share=released,
        wrong_share=wrong,
        threshold=set_up.bar.threshold,
        fitted=set_up.bar.fitted,
        held=dict(tally.held.most_common()),
        curve=tally.curve(),
        plans=Planner(tally.sample, gate, per_day, released.value).plans({*RATES, gate.max_error or RATES[0]})
        if tally.failed < tally.rows
        else [],
        wrong_fields=tally.wrong_fields(),
        overrated=[_shown(shown[number], side) for number in tally.disagreeing(wrong=True)],
        underrated=[_shown(shown[number], side) for number in tally.disagreeing(wrong=False)],
        usage=usage,
        cost_per_1000=None if usage.unpriced_calls else (usage.cost or 0) * 1000 / tally.rows,
        seconds_per_1000=round(tally.seconds * 1000 / tally.rows, 1),
        summary=summary,
    )


def _notes(set_ups: Sequence[SetUp], tallies: Sequence[Tally], *, has_tools: bool, taught: int) -> Iterator[str]:
    for set_up, tally in zip(set_ups, tallies, strict=True):
        if tally.failed:
            yield (
                f"Under {set_up.name}, a model or the judge failed on {counted(tally.failed, 'row')}. "
                f"Evaluating the file again repeats only the failed calls. The first is {tally.first_failure}"
            )
    if len(set_ups) > 1 and (unproven := [each.name for each in set_ups if each.bar.threshold is None]):
        yield (
            f"With no proof yet, {' and '.join(unproven)} can release nothing. To see which set-up has the better "
            "judge, compare the reviews a day."
        )
    if taught:
        yield (
            f"{counted(taught, 'row')} of these had been adopted, and so shaped the threshold. That flatters the "
            "figures: measure the agent on other rows."
        )
    if examples := tallies[0].examples:
        yield (
            f"The agent has an example for the query of {counted(examples, 'row')}, so it has seen the answer. That "
            "flatters the figures, and such a row counts in a proof only if it is wrong."
        )
    labels = tallies[0].labelled_by
    if labels[None]:
        yield f"No label is known for {counted(labels[None], 'row')}, so the share that is wrong leaves them out."
    if labels["judge"]:
        yield (
            f"For {counted(labels['judge'], 'row')}, the judge compared the draft with `expected`. Those labels are "
            "the judge's and not a person's, so they cannot be adopted."
        )
    if labels["text"]:
        yield (
            f"For {counted(labels['text'], 'row')}, a draft counts as right only if it contains `expected`. A scorer "
            "with a parameter named `expected` can compare by meaning. These labels cannot be adopted."
        )
    if has_tools:
        yield "An evaluation runs no tool, so any draft of the agent's own was written without its functions."


def _sign_test(one: int, other: int) -> float:
    """Exact and two-sided. On the rows where two set-ups differ, this is McNemar's test."""
    from scipy.special import bdtr  # A tenth of the service's start, for what few of them ever do.

    return min(2 * float(bdtr(min(one, other), one + other, 0.5)), 1.0) if one + other else 1.0


def _chance(p: float) -> str:
    value = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    return f"{'more than chance' if p < _BY_CHANCE else 'within what chance would give'} ({value})"


def _comparison(active: Figures, other: Figures, changes: Changes, shown: Mapping[int, EvaluatedRow]) -> Comparison:
    def rows(kinds: Sequence[Change]) -> list[ShownRow]:
        each = [[_shown(shown[n], 1, f"It {_CHANGES[kind]}.") for n in changes.first[kind]] for kind in kinds]
        return [row for row in chain(*zip_longest(*each)) if row][:SHOWN]

    better, worse = changes.total(*Changes.BETTER), changes.total(*Changes.WORSE)
    p = _sign_test(better, worse)
    findings = [f"{other.set_up} releases and holds the same labelled rows as {active.set_up}."]
    if better + worse:
        findings = [
            f"Beside {active.set_up}, {other.set_up} is better on {counted(better, 'row')} and worse on {worse:,}. "
            f"The difference is {_chance(p)}."
        ]
    # One wrong answer may cost far more than one review, so the two sides are also tested apart.
    for what, more, fewer in (
        ("wrong", changes.total("wrong_released", "broken"), changes.total("wrong_held", "mended")),
        ("right", changes.total("right_released", "mended"), changes.total("right_held", "broken")),
    ):
        if more != fewer:
            amount = f"{abs(more - fewer):,} {'more' if more > fewer else 'fewer'}"
            findings.append(f"Of {what} answers it releases {amount}, which is {_chance(_sign_test(more, fewer))}.")
    return Comparison(
        **vars(other),
        better=better,
        worse=worse,
        p_value=p,
        beyond_chance=p < _BY_CHANCE,
        better_rows=rows(Changes.BETTER),
        worse_rows=rows(Changes.WORSE),
        findings=findings,
    )

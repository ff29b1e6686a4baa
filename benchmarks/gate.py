"""How much the fitted gate releases on answers that people have marked, and how much of that is wrong.

    python -m benchmarks.gate FILE... [--check COLUMN]... [--json]

Each FILE has the columns `query`, `draft`, `acceptable` (1 or 0), perhaps `document`, and either `score` or a column
for each --check. docs/explanation/error-rate.md has the method.
"""

import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click

from handraise.cli.files import numbered_rows
from handraise.core.drafting.fitted_gate import FittedGate, inputs_of, with_chance
from handraise.core.drafting.gate import Bar, Gate, Route, route
from handraise.core.drafting.verdict import CheckScore, Verdict, weighted_score
from handraise.core.errors import Invalid
from handraise.core.evaluation.row import NEEDED, PastAnswer
from handraise.core.learning.gate_fitting import fit, is_due
from handraise.core.learning.labels import teaches
from handraise.core.learning.proving import Checked, proven, proves_more
from handraise.core.proof import pool_wanted, split_pool, spot_check_rate


class Live(NamedTuple):
    """What an agent releases by."""

    gate: Gate
    fitted: FittedGate | None = None
    bar: Bar = Bar(threshold=None)

    def releases(self, row: Checked) -> bool:
        assert row.score is not None and row.inputs is not None
        if self.bar.threshold is None:
            return False
        verdict = with_chance(Verdict(score=row.score), row.inputs, self.fitted, self.gate.hard_fail)
        return route(verdict, self.bar).route is Route.RELEASE

    def after_run(self, latest: FittedGate | None, pool: Sequence[Checked]) -> "Live":
        better = (
            new for new in (latest, None) if new != self.fitted and proves_more(pool, self.gate, new, self.fitted)
        )
        fitted = next(better, self.fitted)
        return Live(self.gate, fitted, proven(pool, self.gate, fitted).bar)


def _refit(latest: FittedGate | None, teaching: Sequence[Checked], gate: Gate) -> FittedGate | None:
    if latest and not is_due(latest.decisions, len(teaching) - latest.decisions):
        return latest
    assert gate.max_error is not None
    return fit([(row.inputs or {}, row.wrong) for row in teaching], gate.max_error, gate.hard_fail)


def adopting(rows: Sequence[Checked], gate: Gate, seed: int, sizes: Sequence[int]) -> Iterator[Live]:
    """What is live after each adoption, where the file grows to each of these sizes."""
    live, latest = Live(gate), None
    checks = [row._replace(taught=teaches(f"{seed}:{number}")) for number, row in enumerate(rows)]
    for size in sizes:
        latest = _refit(latest, [row for row in checks[:size] if row.taught], gate)
        yield (live := live.after_run(latest, checks[:size]))


def serving(rows: Sequence[Checked], gate: Gate, seed: int, every: int) -> Iterator[Live]:
    """What each request meets, where people decide all that is held or drawn, and a run follows `every` requests."""
    chance, live, latest = random.Random(f"draws {seed}"), Live(gate), None
    teaching = list[Checked]()
    pool: Sequence[Checked] = []
    for number, row in enumerate(rows, 1):
        yield live
        wanted = pool_wanted(True, live.bar.threshold, live.bar.fitted)
        if chance.random() < spot_check_rate(gate.spot_checks, gate.max_error, len(pool), wanted=wanted):
            aged, pool = split_pool([*pool, row])
            teaching += aged
        elif not live.releases(row):
            teaching.append(row)
        if number % every == 0:
            latest = _refit(latest, teaching, gate)
            live = live.after_run(latest, pool)


def measure(rows: Sequence[Checked], gate: Gate, shuffles: int, every: int) -> dict[str, dict[str, float]]:
    """Each way is tested on the last quarter of each shuffle, before anything is learned from those rows."""
    cut, runs = len(rows) * 3 // 4, dict[str, list[list[bool]]]()
    for seed in range(shuffles):
        order = random.Random(seed).sample(rows, len(rows))
        unfitted = Live(gate).after_run(None, split_pool(order[:cut])[1])
        ways = {
            "score alone": [unfitted] * len(order),
            "adopted": list(adopting(order, gate, seed, [cut])) * len(order),
            "from traffic": list(serving(order, gate, seed, every)),
        }
        for way, met in ways.items():
            tested = zip(order[cut:], met[cut:], strict=True)
            runs.setdefault(way, []).append([row.wrong for row, live in tested if live.releases(row)])
    return {
        way: {
            "released": fmean(len(run) for run in found) / (len(rows) - cut),
            "wrong": fmean([wrong for run in found for wrong in run] or [0]),
            "proven": fmean(bool(run) for run in found),
        }
        for way, found in runs.items()
    }


def read(path: Path, checks: Sequence[str]) -> list[Checked]:
    rows = []
    for line, row in numbered_rows(
        path, *NEEDED, "draft", "acceptable", *(checks or ["score"]), optional=["context", "document"]
    ):
        try:
            answer = PastAnswer.of(row)
            scores = [CheckScore(id=name, score=float(row[name])) for name in checks]
            verdict = Verdict(score=weighted_score(scores) if checks else float(row["score"]), checks=scores)
            if answer.draft is None or answer.acceptable is None:
                raise ValueError
        except (ValueError, Invalid):
            raise Invalid(f"{path}: line {line} needs scores from 0 to 1 and an `acceptable` of 1 or 0.") from None
        inputs = inputs_of(verdict, answer.draft, answer.query, answer.context)
        rows.append(Checked(verdict.score, not answer.acceptable, inputs))
    if not rows:
        raise Invalid(f"{path} has no rows below its header.")
    return rows


@click.command(help=__doc__)
@click.argument("files", type=click.Path(path_type=Path), nargs=-1, required=True)
@click.option("--check", "checks", multiple=True, help="A column with one check's score. The score is their mean.")
@click.option("--max-error", type=click.FloatRange(0, 1, min_open=True, max_open=True), default=0.1, show_default=True)
@click.option("--shuffles", type=click.IntRange(min=1), default=200, show_default=True)
@click.option("--every", type=click.IntRange(min=1), default=100, show_default=True, help="Requests between two runs.")
@click.option("--json", "as_json", is_flag=True, help="Print a list, with an object for each file and way.")
def main(
    files: Sequence[Path], checks: Sequence[str], max_error: float, shuffles: int, every: int, as_json: bool
) -> None:
    try:
        data = {path: read(path, checks) for path in files}
    except Invalid as error:
        raise click.ClickException(error.message) from None
    gate = Gate(max_error=max_error)
    results = [(path, *way) for path, rows in data.items() for way in measure(rows, gate, shuffles, every).items()]
    if as_json:
        click.echo(json.dumps([{"file": str(path), "way": way, **figures} for path, way, figures in results]))
        return
    click.echo("".join(f"{name:>10}" for name in results[0][2]))
    for path, way, figures in results:
        click.echo("".join(f"{share:10.1%}" for share in figures.values()) + f"  {path.name}, {way}")


if __name__ == "__main__":
    main()

"""Adding up results as they stream past, with no more than a digest of each row in memory."""

import heapq
from collections import Counter
from typing import Literal

from handraise.core.drafting.usage import Usage
from handraise.core.evaluation.report import Estimate, WrongField
from handraise.core.evaluation.row import EvaluatedRow, RowResult
from handraise.core.learning.proving import Checked
from handraise.core.learning.spot_check import Point
from handraise.core.proof import error_interval
from handraise.core.reviews import Cause
from handraise.evaluation.plans import Sample
from handraise.evaluation.repeats import Repeats

SHOWN = 10
"""Rows in each list of a report."""
_FIELDS_SHOWN = 20
Change = Literal["right_released", "wrong_held", "wrong_released", "right_held", "mended", "broken"]


def estimate(part: int, whole: int) -> Estimate:
    low, high = error_interval(part, whole)
    return Estimate(value=part / whole if whole else None, low=low, high=high)


class Tally:
    """Of one set-up."""

    def __init__(self) -> None:
        self.rows = self.released = self.checked = self.wrong = self.failed = self.calls = self.reused = 0
        self.examples = 0
        self.held: Counter[Cause] = Counter()
        self.labelled_by: Counter[str | None] = Counter()
        self._compared, self._wrong, self._let_out = Counter[str](), Counter[str](), Counter[str]()
        self.usage, self.seconds = Usage(), 0.0
        self.first_failure: str | None = None
        self.sample, self._repeats = Sample(), Repeats()
        self._by_hundredth: Counter[tuple[int, bool | None]] = Counter()
        self._disagreeing: dict[bool, list[tuple[float, int]]] = {True: [], False: []}

    def add(self, row: EvaluatedRow, result: RowResult) -> None:
        self.rows += 1
        self.calls += result.calls
        self.reused += result.reused
        self.examples += result.is_example
        self.usage += result.usage
        self.seconds += result.seconds
        wrong = [field for field, is_right in result.fields.items() if not is_right]
        self._compared.update(result.fields.keys())
        self._wrong.update(wrong)
        self._let_out.update(wrong if result.released else ())
        if result.held_for:
            self.held[result.held_for] += 1
        else:
            self.released += 1
            self.checked += result.wrong is not None
            self.wrong += bool(result.wrong)
        if result.failed:
            self.failed += 1
            self.first_failure = self.first_failure or f"line {row.line}: {result.reasons[0]}"
        if result.score is None:
            return
        self.labelled_by[result.labelled_by] += not result.failed
        if result.gate_score is not None:
            self._by_hundredth[min(int(result.gate_score * 100 + 1e-9), 99), result.wrong] += 1
        if result.wrong is not None:
            score = None if result.gate_score is None else result.score
            if key := self._repeats.key_of(row, result):
                self.sample.add(key, Checked(score, result.wrong, result.inputs))
            distance, furthest = result.score if result.wrong else 1 - result.score, self._disagreeing[result.wrong]
            if distance >= 0.5 or (result.released == result.wrong and result.held_for in (None, "low_score")):
                (heapq.heappushpop if len(furthest) == SHOWN else heapq.heappush)(furthest, (distance, -row.number))

    def disagreeing(self, *, wrong: bool) -> list[int]:
        """The numbers of the wrong rows that scored highest, or of the acceptable ones that scored lowest."""
        return [-number for _, number in sorted(self._disagreeing[wrong], reverse=True)]

    def wrong_fields(self) -> list[WrongField]:
        return [
            WrongField(field=field, wrong=count, compared=self._compared[field], released=self._let_out[field])
            for field, count in self._wrong.most_common(_FIELDS_SHOWN)
        ]

    def curve(self) -> list[Point]:
        points, above = [], Counter[bool | None]()
        for step in range(99, -1, -1):
            above.update({wrong: self._by_hundredth[step, wrong] for wrong in (True, False, None)})
            points.append(Point.of(step / 100, above.total() / self.rows, above[True] + above[False], above[True]))
        return points


class Changes:
    """From the active version to the other set-up, row by row."""

    BETTER: tuple[Change, ...] = ("right_released", "wrong_held", "mended")
    WORSE: tuple[Change, ...] = ("wrong_released", "right_held", "broken")

    def __init__(self) -> None:
        self.counts: Counter[Change] = Counter()
        self.first: dict[Change, list[int]] = {change: [] for change in (*self.BETTER, *self.WORSE)}

    def add(self, row: EvaluatedRow) -> None:
        before, after = ("held" if r.held_for else r.acceptable for r in row.results)
        if change := _CHANGES.get((before, after)):
            self.counts[change] += 1
            if len(self.first[change]) < SHOWN:
                self.first[change].append(row.number)

    def total(self, *changes: Change) -> int:
        return sum(self.counts[change] for change in changes)


_CHANGES: dict[tuple[object, object], Change] = {
    ("held", True): "right_released",
    (False, "held"): "wrong_held",
    (False, True): "mended",
    ("held", False): "wrong_released",
    (True, "held"): "right_held",
    (True, False): "broken",
}

"""The parts of a report in words, which the terminal and the HTML page share."""

from handraise.core.evaluation.report import EvaluationReport, Figures, ShownRow, WrongField
from handraise.core.reviews import Cause

CAUSES: dict[Cause, str] = {
    "low_score": "low score",
    "sensitive": "sensitive topic",
    "not_an_option": "not an option",
    "does_not_fit": "does not fit the schema",
    "unproven": "no proof yet",
    "outage": "outage",
    "model_failed": "model failed",
    "judge_failed": "judge failed",
}
PLAN_COLUMNS = ("At most wrong", "Reviews a day", "What these labels show")
FIELD_COLUMNS = ("Field", "Wrong", "Wrong and released")
CURVE_COLUMNS = ("Threshold", "Released", "Wrong", "90% interval")


def sides(report: EvaluationReport) -> list[Figures]:
    return [report, report.against] if report.against else [report]


def headline(report: EvaluationReport) -> list[tuple[str, ...]]:
    """A name, and then the value for each set-up."""
    columns = [
        {
            "Released": f"{side.released:,} of {side.rows:,}: {side.released_share}",
            "Wrong, of those released": f"{side.wrong:,} of {side.checked:,}: {side.wrong_share}"
            if side.checked
            else "-",
            "Held": ", ".join(f"{count:,} for {CAUSES[cause]}" for cause, count in side.held.items()) or "none",
            "Threshold": "none is proven"
            if side.threshold is None
            else f"{side.threshold:g} on {'the fitted gate' if side.fitted else 'the score'}",
            "Cost per 1,000 requests": side.usage.cost_in_words(1000 / side.rows),
            "Time per 1,000 requests": f"{side.seconds_per_1000:,.0f} s, or {side.seconds_per_1000 / 1000:.2f} s each",
        }
        for side in sides(report)
    ]
    return [(name, *(column[name] for column in columns)) for name in columns[0]]


def sides_with_plans(report: EvaluationReport) -> list[Figures]:
    """Set-ups that differ only in their threshold prove the same."""
    return [side for side in sides(report) if side.plans and (side is report or side.plans != report.plans)]


def plans_title(report: EvaluationReport, side: Figures) -> str:
    under = f" under {side.set_up}" if len(sides_with_plans(report)) > 1 else ""
    return f"Reviews for {report.per_day:,} requests a day{under}, before spot checks"


def plans(side: Figures) -> list[tuple[str, ...]]:
    return [(f"{plan.max_error * 100:g}%", f"{plan.reviews_per_day:,}", plan.advice) for plan in side.plans]


def field_tables(report: EvaluationReport) -> list[tuple[str, list[tuple[str, ...]]]]:
    """A title and rows, for each set-up that got a field wrong."""
    return [
        (f"The fields most often wrong, under {side.set_up}", [_field_row(each) for each in side.wrong_fields])
        for side in sides(report)
        if side.wrong_fields
    ]


def _field_row(each: WrongField) -> tuple[str, ...]:
    return each.field, f"{each.wrong:,} of {each.compared:,}: {each.wrong / each.compared:.1%}", f"{each.released:,}"


def curve(side: Figures) -> list[tuple[str, ...]]:
    """At round thresholds, and at the one in use."""
    chosen = {0.99, 0.95, *(step / 10 for step in range(10)), side.threshold}
    return [
        (
            f"{point.threshold:.2f}{' (in use)' if point.threshold == side.threshold else ''}",
            f"{point.released:.1%}",
            f"{point.error_rate:.1%}",
            f"{point.low:.1%} to {point.high:.1%}",
        )
        for point in side.curve
        if point.threshold in chosen and point.error_rate is not None
    ]


def row_lists(report: EvaluationReport) -> list[tuple[str, list[ShownRow]]]:
    lists = [("Wrong, yet scored high", report.overrated), ("Acceptable, yet scored low", report.underrated)]
    if other := report.against:
        lists += [
            (f"Better under {other.set_up}", other.better_rows),
            (f"Worse under {other.set_up}", other.worse_rows),
        ]
    return [(title, rows) for title, rows in lists if rows]


def about(row: ShownRow) -> str:
    score = "" if row.score is None else f", score {row.score:.2f}"
    return f"Line {row.line}{score}. {row.change or ''}".strip()


def calls(report: EvaluationReport) -> str:
    reused = f" {report.reused:,} of them had been made before, and were reused." if report.reused else ""
    return f"It took {report.calls:,} calls of a model or scorer.{reused}"

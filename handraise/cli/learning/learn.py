"""`handraise learn`."""

import sys

import click

from handraise.cli.common import NUMBER, json_option, with_client
from handraise.cli.output import print_json, print_list, print_table, say
from handraise.client import Client
from handraise.core.learning.report import CaseResult, Grade, Report
from handraise.core.text import excerpt


@click.command()
@click.argument("agent")
@click.option("--list", "listing", is_flag=True, help="List the latest runs, and start none.")
@click.option("--show", type=NUMBER, metavar="RUN", help="Print an earlier run's report, and start none.")
@json_option
@with_client
async def learn(client: Client, agent: str, listing: bool, show: int | None, as_json: bool) -> None:
    """Run learning now, and print its report. Exits with 1 if the regression check or the run fails."""
    if listing and show:
        raise click.UsageError("Give --list or --show, not both.")
    if listing:
        runs = await client.learning_runs(agent)
        print_list(runs, as_json, ["Run", "Started", "By", "Outcome", "Summary"], map(_run_row, runs))
        return
    report = await (client.learning_run(agent, show) if show else client.learn(agent))
    (print_json if as_json else _print_report)(report)
    if not show and report.outcome in ("failed", "error"):
        sys.exit(1)


def _run_row(run: Report) -> tuple[object, ...]:
    return run.id, run.started_at, run.started_by if run.trigger == "person" else run.trigger, run.outcome, run.summary


def _print_report(report: Report) -> None:
    say(f"Run {report.id}: {report.summary}", "bold")
    if report.threshold is not None:
        say(f"Spot checks prove the threshold {report.threshold:g} for it.")
    if report.cases:
        say()
        print_table(["Case", "Query", "Before", "After", "Why"], map(_case_row, report.cases))
    lines = [f"+ Lesson: {lesson.text}" for lesson in report.lessons_added]
    lines += [f"- Lesson: {lesson.text}" for lesson in report.lessons_removed]
    for blame in report.blamed:
        what = "A change"
        if example := blame.example:
            what = f'Example {example.id} ("{excerpt(example.answer, 80)}", by {example.decided_by})'
        lines.append(f"{what} broke case {blame.case}. {excerpt(blame.reason)}")
    lines += [f"Suggestion {suggestion.id}: {suggestion.reason}" for suggestion in report.suggestions]
    lines += report.notes
    if (usage := report.usage).used():
        tokens = usage.input_tokens + usage.output_tokens
        lines.append(f"Cost: {usage.cost_in_words()}{f' ({tokens:,} tokens)' if tokens else ''}.")
    if report.outcome == "waiting" and report.version_status == "candidate":
        lines.append(f"See it with `handraise policy diff {report.agent} {report.version}`.")
        lines.append(f"Promote it with `handraise policy promote {report.agent} {report.version}`.")
    for line in ["", *lines] if lines else []:
        say(line)


def _case_row(result: CaseResult) -> tuple[object, ...]:
    name = result.case + (" (must pass)" if result.must_pass else "")
    after = "BLOCKS" if result.blocks else _word(result.after)
    why = "" if result.after.passed and not result.blocks else _why(result.after)
    return name, excerpt(result.query, 60), _word(result.before), after, why


def _word(grade: Grade) -> str:
    return "passes" if grade.passed else "fails"


def _why(grade: Grade) -> str:
    return excerpt(grade.reason, 120) + ("" if grade.draft is None else f' Draft: "{excerpt(grade.draft, 80)}"')

"""`handraise eval`."""

import asyncio
import logging
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import click
from rich.progress import MofNCompleteColumn, Progress

from handraise.cli.common import NUMBER, json_option, reach, with_url_and_data
from handraise.cli.files import table_writer, write_text
from handraise.cli.output import console, print_fields, print_json, print_list, print_table, say
from handraise.cli.process import config_option, load_config
from handraise.client import Client
from handraise.core.errors import ConfigError, Invalid, Unavailable
from handraise.core.evaluation import wording
from handraise.core.evaluation.report import PARALLEL, PER_DAY, EvaluationReport
from handraise.core.evaluation.row import result_columns
from handraise.core.table import is_json
from handraise.core.text import counted, excerpt
from handraise.folder import CONFIG_FILE, DataFolder, nearest_config
from handraise.models.functions import use_own_loop

_File = click.Path(dir_okay=False, path_type=Path)
_ROWS_IN_TERMINAL = 3


@click.command("eval")
@click.argument("agent")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path), required=False)
@click.option("--against", metavar="CONFIG|VERSION", help="Compare with a candidate config, or with a version.")
@click.option(
    "--fail-above",
    metavar="SHARE",
    type=click.FloatRange(0, 1),
    help="Exit with 1 if more than this share of the released answers is wrong, under either set-up.",
)
@click.option("--adopt", is_flag=True, help="Keep the labelled rows as evidence, and run learning.")
@click.option("--per-day", type=NUMBER, default=PER_DAY, show_default=True, help="Your requests a day.")
@click.option("--out", type=_File, help="For each row's result. Default: NAME.eval.csv here.")
@click.option("--html", type=_File, help="For the page. Default: beside the results, as NAME.eval.html.")
@click.option("--parallel", type=click.IntRange(1, 200), default=PARALLEL, show_default=True, help="Rows at a time.")
@click.option("--fresh", is_flag=True, help="Reuse no call of an earlier evaluation.")
@click.option("--list", "listing", is_flag=True, help="List the agent's evaluations.")
@click.option("--remove", metavar="ID", type=NUMBER, help="Erase an evaluation, with its rows.")
@click.option("--unadopt", is_flag=True, help="Take back every adopted row.")
@json_option
@config_option
@with_url_and_data
async def eval(
    agent: str,
    file: Path | None,
    against: str | None,
    fail_above: float | None,
    out: Path | None,
    html: Path | None,
    listing: bool,
    remove: int | None,
    unadopt: bool,
    as_json: bool,
    config: str | None,
    url: str | None,
    data: str | None,
    **options: Any,
) -> None:
    """Measure AGENT on a FILE of past answers: how much it would release, and how much of that is wrong.

    \b
    handraise eval support past.csv
    handraise eval support past.csv --against candidate.toml
    handraise eval support past.csv --fail-above 0.05
    handraise eval support past.csv --adopt

    The columns are `query`; `context` or `document`; and either `draft` with `acceptable`, or `expected`.
    It uses the running service, or else starts its own. After Ctrl-C or a crash, the same command resumes.
    """
    if sum(map(bool, (file, listing, remove, unadopt))) != 1:
        raise click.UsageError("Give a FILE, or else one of --list, --remove and --unadopt.")
    if file is None:
        async with _service(url, data, config) as client:
            await _manage(client, agent, remove, unadopt, as_json)
        return
    out = out or Path(f"{file.stem}.eval.{'jsonl' if is_json(file.name) else 'csv'}")
    html = html or out.with_suffix(".html")
    other = int(against) if against and against.isdecimal() else against
    _check_outputs([out, html], [file, *([Path(other)] if isinstance(other, str) else [])])
    async with _service(url, data, config) as client:
        report = await _evaluate(client, agent, file, against=other, **options)
        columns = (await client.evaluation(agent, report.id)).columns
        with table_writer(out, result_columns(columns, len(wording.sides(report)))) as write:
            async for row in client.evaluated_rows(agent, report.id):
                write(row.flat(columns))
        write_text(html, await client.evaluation_page(agent, report.id))
    if as_json:
        print_json(report.model_dump() | {"results": str(out), "page": str(html)})
    else:
        _show(report)
        say(f"\n{wording.calls(report)} Each row's result is in {out}, and the whole report in {html}.")
    if fail_above is not None:
        _exit_if_above(report, fail_above)


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    """Before anything is paid for."""
    taken = {path.resolve() for path in inputs}
    for path in outputs:
        if path.resolve() in taken:
            raise Invalid(f"That would overwrite {path}. Use another --out or --html.")
        if not path.resolve().parent.is_dir():
            raise Invalid(f"{path} cannot be written: there is no such folder.")
        taken.add(path.resolve())


@asynccontextmanager
async def _service(url: str | None, data: str | None, config: str | None) -> AsyncIterator[Client]:
    described = load_config(config) if config else None
    folder = DataFolder.choose(data, described.folder) if described else DataFolder.near(data)
    is_elsewhere = url or (data is None and "HANDRAISE_URL" in os.environ)
    async with AsyncExitStack() as stack:
        try:
            client = await stack.enter_async_context(reach(url, data if is_elsewhere else str(folder.path)))
            if folder.is_held() and not is_elsewhere:
                say("Using the running service, with the config and code that it started with.", "dim", stderr=True)
        except (ConfigError, Unavailable):
            if is_elsewhere or folder.is_held():
                raise
            from handraise.service.embedding import embed

            logging.basicConfig(format="%(message)s")
            use_own_loop()
            source = described or nearest_config() or CONFIG_FILE
            client = await stack.enter_async_context(embed(source, data=folder.path))
        yield client


async def _evaluate(client: Client, agent: str, file: Path, **options: Any) -> EvaluationReport:
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as progress:
        bar = progress.add_task("Evaluating", total=None)
        try:
            return await client.evaluate(
                agent, file, progress=lambda now: progress.update(bar, completed=now.done, total=now.rows), **options
            )
        except asyncio.CancelledError:
            say("Stopped. The same command resumes.", stderr=True)
            raise


async def _manage(client: Client, agent: str, remove: int | None, unadopt: bool, as_json: bool) -> None:
    if remove:
        await client.remove_evaluation(agent, remove)
        print_json({"removed": remove}) if as_json else say(f"Erased evaluation {remove}, with its rows.")
    elif unadopt:
        removed = await client.unadopt(agent)
        said = f"Took back {counted(removed, 'adopted row')}. {(await client.proof(agent)).summary}"
        print_json({"removed": removed}) if as_json else say(said)
    else:
        found = await client.evaluations(agent)
        rows = [(e.id, e.created_at, e.created_by, e.name, e.rows, e.state) for e in found]
        print_list(found, as_json, ["Id", "Started", "By", "File", "Rows", "State"], rows)


def _show(report: EvaluationReport) -> None:
    sides = wording.sides(report)
    say(f"{report.agent} on {report.name}: {report.summary}\n", "bold")
    print_table(["With 90% intervals", *(side.set_up for side in sides)], wording.headline(report))
    if report.against:
        say("\n" + "\n".join(report.against.findings))
    for title, fields in wording.field_tables(report):
        say(f"\n{title}", "bold")
        print_table(wording.FIELD_COLUMNS, fields)
    for side in wording.sides_with_plans(report):
        say(f"\n{wording.plans_title(report, side)}", "bold")
        print_table(wording.PLAN_COLUMNS, wording.plans(side))
    if curve := wording.curve(report):
        say()
        print_table(wording.CURVE_COLUMNS, curve)
    for title, rows in wording.row_lists(report):
        say(f"\n{title}", "bold")
        for row in rows[:_ROWS_IN_TERMINAL]:
            say(wording.about(row), "dim")
            texts = ("  Query", row.query), ("  Draft", row.draft), ("  Judge", " ".join(row.reasons))
            print_fields((label, excerpt(text, 300)) for label, text in texts)
    for note in report.notes:
        say(f"\n{note}", "yellow")
    if report.adoption:
        say(f"\n{report.adoption.summary}", "bold")


def _exit_if_above(report: EvaluationReport, rate: float) -> None:
    over = [side for side in wording.sides(report) if side.exceeds(rate)]
    for side in over:
        failed = f", and {counted(side.failed, 'row')} failed" if side.failed else ""
        found = f"{side.wrong:,} of {side.checked:,} released answers are wrong{failed}"
        say(f"Under {side.set_up}, {found}. That is above --fail-above {rate:g}.", "red", stderr=True)
    for side in wording.sides(report):
        if not (side.checked or side.failed):
            say(f"Under {side.set_up}, no labelled row is released, so none is wrong.", "yellow", stderr=True)
    if over:
        sys.exit(1)

"""Asking every question in a file."""

import asyncio
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from pydantic import ValidationError
from rich.progress import MofNCompleteColumn, Progress

from handraise.cli.answers.results import OURS, read_results, result_of, write_results
from handraise.cli.files import numbered_rows
from handraise.cli.output import console, print_json, print_table, say
from handraise.client import Client
from handraise.core.errors import HandraiseError, Invalid, NotFound
from handraise.core.fields import describe
from handraise.core.request import Answer, Question
from handraise.core.table import QUERY, Row, is_json, json_in, share_in, text_in

_AS_JSON = ("context", "metadata")
_OPTIONAL = ("draft", "conversation", "confidence", *_AS_JSON)

Keep = Callable[[Answer], None]


async def ask_file(
    client: Client,
    agent: str,
    file: Path,
    out: Path | None,
    *,
    column: str | None,
    parallel: int,
    wait: float,
    dry_run: bool,
    as_json: bool,
) -> None:
    out = out or Path(f"{file.stem}.{'dry-run' if dry_run else 'results'}.{'jsonl' if is_json(file.name) else 'csv'}")
    rows = numbered_rows(file, column or QUERY, optional=_OPTIONAL)
    if not rows:
        raise Invalid(f"{file} has no questions.")
    if out.exists() and out.samefile(file):
        raise Invalid(f"The results would overwrite {file}. Use another --out.")
    questions = [_question(file, line, row, column or QUERY[0], dry_run) for line, row in rows]
    if agent not in (agents := [found["name"] for found in (await client.call("GET", "/agents"))["items"]]):
        raise NotFound(f"There is no agent {agent!r}. The agents are: {', '.join(agents)}.")
    earlier = read_results(out)
    run = next(iter(earlier), f"file{uuid.uuid4().hex[:12]}").partition("-")[0]
    if dry_run:
        run = f"{run.partition('.')[0]}.{await client.set_up_digest(agent)}"
        earlier = _with_ids_of(run, earlier)
    asked = dict(zip(_ids(agent, questions, run), questions, strict=True))
    if others := earlier.keys() - asked.keys():
        raise Invalid(
            f"{out} holds the results of {len(others)} other questions, or of another agent, and was left alone. "
            "Use another --out, or delete it to start afresh."
        )
    results = {id: earlier.get(id) or {"request_id": id, "status": "pending"} for id in asked}
    next_save = 0.0

    def save() -> None:
        nonlocal next_save
        began = time.monotonic()
        write_results(out, (row for _, row in rows), results, earlier)
        # However large the file, saving takes a small share of the run.
        next_save = began + max(1, 20 * (time.monotonic() - began))

    def keep(response: Answer) -> None:
        results[response.id] = result_of(response)
        if time.monotonic() >= next_save:
            save()

    def not_done() -> list[str]:
        return [id for id, result in results.items() if result["status"] != "done"]

    save()  # The ids are on disk before anything is sent, so a rerun finds these requests however this run ends.
    try:
        await _send(client, agent, {id: asked[id] for id in not_done()}, keep, parallel)
        await _wait(client, not_done(), keep, wait)
    except asyncio.CancelledError:
        say("Stopped. The same command resumes.", stderr=True)
        raise
    finally:
        save()
    ends = (
        f"would hold: {r['would_hold']}" if r.get("would_hold") else r.get("outcome") or r["status"]
        for r in results.values()
    )
    _report(Counter(ends), out, as_json)


def _question(file: Path, line: int, row: Row, column: str, dry_run: bool) -> Question:
    cells = {name: row[name] for name in _OPTIONAL if row.get(name) not in (None, "") and name != column}
    fields = {name: share_in(cell) if name == "confidence" else text_in(cell) for name, cell in cells.items()}
    if row.get("draft") == "":  # Left out, it would turn a check into a question.
        fields["draft"] = ""
    try:
        fields |= {name: json_in(fields[name], name) for name in _AS_JSON if name in fields}
        return Question(query=text_in(row[column]), dry_run=dry_run, **fields)
    except Invalid as error:
        raise Invalid(f"{file}: line {line}: {error.message}. Nothing was sent.") from None
    except ValidationError as error:
        raise Invalid(f"{file}: line {line}: {describe(error)}. Nothing was sent.") from None


def _with_ids_of(run: str, earlier: dict[str, Row]) -> dict[str, Row]:
    """A dry run's id names its set-up. Results from another set-up are dropped, and the user's own columns stay."""
    rows = {}
    for id, row in earlier.items():
        new = f"{run}-{id.partition('-')[2]}"
        rows[new] = row if new == id else row | dict.fromkeys(OURS) | {"request_id": new, "status": "pending"}
    return rows


def _ids(agent: str, questions: list[Question], run: str) -> Iterator[str]:
    """An id is its run's, then its question's. So rows may be added or moved between runs."""
    seen: Counter[str] = Counter()
    for question in questions:
        key = uuid.uuid5(uuid.NAMESPACE_OID, f"{agent} {question.digest()}").hex[:20]
        seen[key] += 1
        yield f"{run}-{key}-{seen[key]}"


async def _send(client: Client, agent: str, questions: dict[str, Question], keep: Keep, parallel: int) -> None:
    left = iter(questions.items())
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console(stderr=True)) as progress:
        bar = progress.add_task("Asking", total=len(questions))

        async def work() -> None:
            for id, question in left:
                keep(await client.send(agent, question.model_copy(update={"id": id})))
                progress.advance(bar)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(parallel):
                    group.create_task(work())
        except* HandraiseError as errors:
            raise errors.exceptions[0] from None


async def _wait(client: Client, held: list[str], keep: Keep, seconds: float) -> None:
    if held and seconds:
        say(f"Waiting for a person to decide {len(held)}, at {client.url} or with `handraise review`.", stderr=True)
        end = time.monotonic() + seconds
        for id in held:
            keep(Answer.model_validate(await client.wait_for(id, wait=max(end - time.monotonic(), 0))))


def print_shares(ends: Counter[str]) -> None:
    rows = [(end, count, f"{count / ends.total():.0%}") for end, count in ends.most_common() if count]
    print_table(["Outcome", "Questions", "Share"], rows)


def _report(ends: Counter[str], out: Path, as_json: bool) -> None:
    if as_json:
        print_json({"questions": ends.total(), "outcomes": ends, "results": str(out)})
        return
    print_shares(ends)
    say(f"The results are in {out}.")
    if ends["waiting"]:
        say("Decide the waiting ones in the dashboard or with `handraise review`, then run this again to fill them in.")

"""Asking every question in a file."""

import asyncio
import json
import logging
import time
import uuid
from collections import Counter
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from rich.progress import MofNCompleteColumn, Progress

from handraise.cli.output import console, print_json, print_table, say
from handraise.cli.results import recorded_ids, result_row, write_results
from handraise.client import Client
from handraise.core.errors import HandraiseError, Invalid
from handraise.core.fields import describe
from handraise.core.request import Answer, Question
from handraise.files import Row, is_jsonl, numbered_rows

_QUERY = ("query", "text", "question")
_FROM_CSV = ("draft", "conversation")
_FROM_JSONL = (*_FROM_CSV, "confidence", "context", "metadata")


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
    out = out or Path(f"{file.stem}.{'dry-run' if dry_run else 'results'}.{'jsonl' if is_jsonl(file) else 'csv'}")
    rows = numbered_rows(file, column or _QUERY)
    if not rows:
        raise Invalid(f"{file} has no questions.")
    if out.exists() and out.samefile(file):
        raise Invalid(f"The results would overwrite {file}. Use another --out.")
    questions = [_question(file, line, row, column or _QUERY[0], dry_run) for line, row in rows]
    ids = _ids(agent, questions, out)
    responses: dict[str, Answer] = {}

    def save() -> None:
        write_results(out, [result_row(row, id, responses.get(id)) for (_, row), id in zip(rows, ids, strict=True)])

    logging.getLogger("handraise").addFilter(lambda record: "is held" not in record.msg)
    # The ids are on disk before anything is sent, so a rerun finds these requests again however this run ends.
    if not out.exists() or recorded_ids(out) != ids:
        save()
    try:
        await _send(client, agent, dict(zip(ids, questions, strict=True)), responses, parallel)
        await _wait(client, responses, wait)
    except BaseException:
        if responses and out.exists() and len(responses) < len(ids):
            say(f"Stopped after {len(responses)} of {len(ids)}. The same command resumes.", stderr=True)
        raise
    finally:
        if responses:
            save()
    _report(list(responses.values()), out, as_json)


def _question(file: Path, line: int, row: Row, column: str, dry_run: bool) -> Question:
    fields = {name: row[name] for name in _FROM_JSONL if row.get(name) is not None and name != column}
    for name in set(fields) - set(_FROM_CSV):
        if isinstance(fields[name], str) and not fields[name]:
            del fields[name]
        elif isinstance(fields[name], str):  # A cell holds JSON as text.
            try:
                fields[name] = json.loads(fields[name])
            except (ValueError, RecursionError):
                raise Invalid(f"{file}: line {line}: {name} is not JSON. Nothing was sent.") from None
    if fields.get("conversation") == "":
        del fields["conversation"]
    try:
        return Question(query=row[column], dry_run=dry_run, **fields)
    except ValidationError as error:
        raise Invalid(f"{file}: line {line}: {describe(error)}. Nothing was sent.") from None


def _ids(agent: str, questions: list[Question], out: Path) -> list[str]:
    """An id is its run's, then its question's. So rows may be added or moved between runs."""
    earlier = recorded_ids(out)
    run = earlier[0].partition("-")[0] if earlier else f"file{uuid.uuid4().hex[:12]}"
    seen: Counter[str] = Counter()
    ids = []
    for question in questions:
        key = uuid.uuid5(uuid.NAMESPACE_OID, f"{agent} {question.digest()}").hex[:20]
        seen[key] += 1
        ids.append(f"{run}-{key}-{seen[key]}")
    if lost := set(earlier) - set(ids):
        raise Invalid(
            f"{out} holds the results of {len(lost)} other questions, or of another agent, and was left alone. "
            "Use another --out, or delete it to start afresh."
        )
    return ids


async def _send(
    client: Client, agent: str, questions: dict[str, Question], responses: dict[str, Answer], parallel: int
) -> None:
    left = iter(questions.items())
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console(stderr=True)) as progress:
        bar = progress.add_task("Asking", total=len(questions))

        async def work() -> None:
            for id, question in left:
                responses[id] = await client.settle(agent, question.body() | {"id": id})
                progress.advance(bar)

        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(parallel):
                    group.create_task(work())
        except* HandraiseError as errors:
            raise errors.exceptions[0] from None


async def _wait(client: Client, responses: dict[str, Answer], seconds: float) -> None:
    held = [id for id, response in responses.items() if response.status != "done"]
    if held and seconds:
        say(f"Waiting for a person to decide {len(held)}, at {client.url} or with `handraise review`.", stderr=True)
        end = time.monotonic() + seconds
        for id in held:
            found = await client.wait_for(id, wait=max(end - time.monotonic(), 0))
            responses[id] = Answer.model_validate(found)


def _report(responses: list[Answer], out: Path, as_json: bool) -> None:
    ends = Counter(f"would be held: {r.would_hold}" if r.would_hold else r.outcome or r.status for r in responses)
    if as_json:
        report: dict[str, Any] = {"questions": len(responses), "results": str(out), "outcomes": ends}
        print_json(report)
        return
    print_table(["Outcome", "Questions", "Share"], [(e, n, f"{n / len(responses):.0%}") for e, n in ends.most_common()])
    say(f"The results are in {out}.")
    if ends["waiting"]:
        say("Decide the waiting ones in the dashboard or with `handraise review`, then run this again to fill them in.")

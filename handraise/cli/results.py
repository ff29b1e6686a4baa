"""The results file of `handraise ask --file`. It is also what a rerun resumes from."""

import csv
import json
from pathlib import Path
from typing import Any

from handraise.cli.files import Row, is_jsonl, read_rows
from handraise.core.errors import Invalid
from handraise.core.request import Answer
from handraise.core.text import fold, spreadsheet_cell

OURS = ("request_id", "status", "outcome", "answer", "choice", "answered_by", "policy_version", "would_hold")


def result_of(response: Answer) -> Row:
    return {"request_id": response.id, **response.model_dump(include=set(OURS))}


def beside(given: Row, result: Row) -> Row:
    """The input's own columns, then ours. One of its own that has a name of ours is kept as `input_NAME`."""
    row: Row = {}
    for name, value in given.items():
        while fold(name) in OURS or name in row:
            name = f"input_{name}"
        row[name] = value
    return row | {name: result.get(name) for name in OURS}


def read_results(path: Path) -> dict[str, Row]:
    """An earlier run's, by request id."""
    if not path.exists() or not path.stat().st_size:
        return {}
    try:
        return {str(row["request_id"]): row for row in read_rows(path, "request_id", "status")}
    except Invalid as error:
        raise Invalid(
            f"{error.message} It holds no results to resume, and was left alone: use another --out."
        ) from None


def write_results(path: Path, rows: list[Row]) -> None:
    """Replace the file in one step, so that a kill never leaves half of one."""
    draft = path.with_name(f".{path.name}.tmp")
    try:
        if is_jsonl(path):
            draft.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")
        else:
            _write_csv(draft, rows)
        draft.replace(path)
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}.") from None


def _write_csv(path: Path, rows: list[Row]) -> None:
    names = sorted({name: None for row in rows for name in row}, key=lambda name: name in OURS)
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_cell, names))
        writer.writerows([_cell(row.get(name)) for name in names] for row in rows)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return spreadsheet_cell(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)

"""Reading CSV and JSONL files as people save them."""

import csv
import io
import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from handraise.core.errors import Invalid
from handraise.core.fields import MAX_BODY
from handraise.core.text import excerpt, fold, from_spreadsheet_cell

MAX_FILE = 500_000_000
_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 20

Row = dict[str, Any]


def is_jsonl(path: Path) -> bool:
    return path.suffix.lower() in (".jsonl", ".ndjson", ".json")


def read_rows(path: str | os.PathLike[str], *columns: str | Sequence[str]) -> list[Row]:
    """Every row of a CSV or JSONL file. `columns` must be there: each is a name, or names in order of preference.

    A wanted column comes back under its first name, however the file spells it. Other columns keep their own.
    """
    return [row for _, row in numbered_rows(path, *columns)]


def numbered_rows(path: str | os.PathLike[str], *columns: str | Sequence[str]) -> list[tuple[int, Row]]:
    """As `read_rows`, each with the line on which it starts."""
    file = Path(path)
    wanted = [[names] if isinstance(names, str) else list(names) for names in columns]
    try:
        if file.stat().st_size > MAX_FILE:
            raise Invalid(f"it is larger than {MAX_FILE // 1_000_000} MB. Split it")
        text = file.read_bytes().decode("utf-8-sig")
        if "\0" in text:
            raise Invalid("it holds NUL characters, so it is not UTF-8 text. Save it as CSV UTF-8 or JSONL")
        text = _without_fence(text)
        is_json = is_jsonl(file) or text.lstrip().startswith("{")
        return list((_json_rows if is_json else _csv_rows)(text, wanted))
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Invalid(f"{file}: line {line} is not UTF-8 text. Save the file as CSV UTF-8 or JSONL.") from None
    except Invalid as error:
        raise Invalid(f"{file}: {error.message}.") from None


def _without_fence(text: str) -> str:
    """A table copied from a chat may keep its code fence. The lines stay, so that their numbers hold."""
    opening = re.match(r"\s*(```[^\r\n]*)", text)
    if opening is None or not text.rstrip().endswith("\n```"):
        return text
    return text[: opening.start(1)] + text[opening.end() :].rstrip().removesuffix("```")


def _renames(present: Collection[str], wanted: list[list[str]]) -> dict[str, str] | None:
    """From the file's spelling of each wanted column to its first name. None if one is missing."""
    spelled = {fold(name): name for name in present}
    renames = {}
    for names in wanted:
        found = [spelled[fold(name)] for name in names if fold(name) in spelled]
        if not found:
            return None
        renames[found[0]] = names[0]
    return renames


def _listed(wanted: list[list[str]]) -> str:
    return " and ".join(" or ".join(repr(name) for name in names) for names in wanted)


def _json_rows(text: str, wanted: list[list[str]]) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            row = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise Invalid(
                f"line {number} is not JSON ({getattr(error, 'msg', error)}). Put one object on each line"
            ) from None
        if not isinstance(row, dict):
            raise Invalid(f"line {number} is not a JSON object. Put one object on each line")
        if (renames := _renames(row, wanted)) is None:
            raise Invalid(f"line {number} needs {_listed(wanted)}")
        yield number, {renames.get(key) or key: value for key, value in row.items()}


def _csv_rows(text: str, wanted: list[list[str]]) -> Iterator[tuple[int, Row]]:
    lines = io.StringIO(text, newline=None).readlines()
    start, delimiter, header = _find_header(lines, wanted)
    renames = _renames(header, wanted) or {}
    csv.field_size_limit(MAX_BODY)
    reader = csv.reader(lines[start + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True)
    number = start + 2
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise Invalid(
                    f"line {number} has more cells than the header. Put quotes around text that holds {delimiter!r}"
                )
            cells = [from_spreadsheet_cell(cell.strip()) for cell in cells] + [""] * (len(header) - len(cells))
            row = {name: cell for name, cell in zip(header, cells, strict=False) if name}
            repeats_header = all(fold(cell) == fold(name) for name, cell in row.items()) and len(row) > 1
            if any(row.values()) and not repeats_header:
                yield number, {renames.get(name, name): cell for name, cell in row.items()}
            number = start + 2 + reader.line_num
    except csv.Error as error:
        raise Invalid(f'line {number} is not valid CSV ({error}). Inside quotes, write a quote as ""') from None


def _find_header(lines: list[str], wanted: list[list[str]]) -> tuple[int, str, list[str]]:
    """The first line that names the wanted columns: titles and notes may stand above it."""
    for start, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            header = [
                name.strip()
                for name in next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            ]
            if any(header) and _renames(header, wanted) is not None:
                names = [fold(name) for name in header if name]
                if len(set(names)) < len(names):
                    raise Invalid(f"line {start + 1} names a column twice")
                return start, delimiter, header
    first = next((line for line in lines if line.strip()), None)
    if first is None:
        raise Invalid("it is empty")
    raise Invalid(f"it needs a header line with {_listed(wanted)}, but begins with {excerpt(first, 80)!r}")

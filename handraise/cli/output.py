"""Printing. Whatever users and models wrote stays text: it can neither drive the terminal nor be read as markup."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime

import click
from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.table import Table
from rich.text import Text

from handraise.core.text import visible

Rows = Iterable[Sequence[object]]
Fields = Iterable[tuple[str, object]]
_NONE = "There are none."


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def say(text: str = "", style: str | None = None, *, stderr: bool = False) -> None:
    console(stderr=stderr).print(Text(visible(text), style or ""), soft_wrap=True)


def print_json(value: object, *, indent: int | None = 2) -> None:
    click.echo(json.dumps(to_jsonable_python(value), indent=indent))


def print_list(found: object, as_json: bool, columns: Sequence[str], rows: Rows, *, empty: str = _NONE) -> None:
    """What a command found: whole with --json, and else as these rows."""
    if as_json:
        print_json(found)
    else:
        print_table(columns, rows, empty=empty)


def print_table(columns: Sequence[str], rows: Rows, *, empty: str = _NONE) -> None:
    table = Table(box=None, header_style="bold", pad_edge=False)
    for column in columns:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    out = console()
    if not out.is_terminal:  # So that a pipe gets one line per row.
        out.width = 10_000
    out.print(table if table.row_count else empty)


def print_fields(fields: Fields) -> None:
    """Labels on the left, so that no text can pose as a field of its own. A value of None or "" is left out."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold cyan", no_wrap=True)
    table.add_column(overflow="fold")
    for label, value in fields:
        if value not in (None, ""):
            table.add_row(_cell(label), _cell(value))
    console().print(table)


def _cell(value: object) -> Text:
    if isinstance(value, datetime):
        return Text(f"{value.astimezone():%Y-%m-%d %H:%M:%S}")
    return Text("" if value is None else visible(str(value)))

"""Cursors. Each is the sort key of a page's last row, so a list neither skips nor repeats while it changes."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from sqlalchemy import BigInteger, ColumnElement, RowMapping, Select, literal, true

from handraise.core.errors import Invalid
from handraise.core.page import Page
from handraise.store.transaction import Reader

T = TypeVar("T")


def equal_if_given(column: ColumnElement[Any], value: object) -> ColumnElement[bool]:
    """A list's optional filter."""
    return true() if value is None else column == value


async def page_by(
    db: Reader,
    query: Select[*tuple[Any, ...]],
    number: ColumnElement[int],
    item: Callable[[RowMapping], T],
    cursor: str | None,
    limit: int,
    *,
    oldest_first: bool = False,
) -> Page[T]:
    """A page of a list whose rows are numbered as they came."""
    if cursor is not None:
        last = literal(position(cursor)[0], BigInteger)  # It may be too large for the column's own type.
        query = query.where(number > last if oldest_first else number < last)
    rows = await db.rows(query.order_by(number if oldest_first else number.desc()).limit(limit + 1))
    return page(rows, limit, item, lambda row: row[number])


def page(
    rows: Sequence[RowMapping], limit: int, item: Callable[[RowMapping], T], cursor: Callable[[RowMapping], object]
) -> Page[T]:
    """`rows` are from a query for `limit + 1`: the extra one shows that there is more."""
    return Page(
        items=[item(row) for row in rows[:limit]], next=str(cursor(rows[limit - 1])) if len(rows) > limit else None
    )


def position(cursor: str) -> tuple[int, str]:
    """Read "NUMBER" or "NUMBER.TEXT"."""
    found = re.fullmatch(r"([0-9]{1,18})(?:\.(.+))?", cursor)
    if found is None:
        raise Invalid("cursor: pass the `next` of the page before, unchanged.")
    return int(found[1]), found[2] or ""

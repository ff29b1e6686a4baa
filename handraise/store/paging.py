"""Cursors. Each is the sort key of a page's last row, so a list neither skips nor repeats while it changes."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

from sqlalchemy import RowMapping

from handraise.core.errors import Invalid
from handraise.core.page import Page

T = TypeVar("T")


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

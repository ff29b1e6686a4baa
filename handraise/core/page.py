"""The shape of every list."""

from typing import Generic, TypeVar

from handraise.core.fields import Record

T = TypeVar("T")


class Page(Record, Generic[T]):
    items: list[T]
    next: str | None = None
    """Pass as `cursor` for the following page. None on the last."""

"""The shape of every list."""

from typing import Generic, TypeVar

from pydantic import ConfigDict

from handraise.core.fields import Record

T = TypeVar("T")


class Page(Record, Generic[T]):
    # `Page[X]` is a class with no source to read docstrings from.
    model_config = ConfigDict(use_attribute_docstrings=False)

    items: list[T]
    next: str | None = None
    """Pass as `cursor` for the following page. None on the last."""

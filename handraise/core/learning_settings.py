"""How an agent learns, and what it is checked against."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from handraise.core.fields import Duration, FilledText
from handraise.core.prompt import Context
from handraise.core.section import Section


class Learning(Section):
    mode: Literal["auto", "manual", "off"] = "auto"
    every: Duration = "1h"
    after_examples: Annotated[int, Field(ge=1, strict=True)] | None = None
    """Also run as soon as this many examples are new."""
    max_examples: Annotated[int, Field(ge=0, le=100, strict=True)] = 8
    """Examples per prompt."""


class Case(Section):
    """A query with a known good answer."""

    query: FilledText
    context: Context = Context()
    expected: FilledText | None = None
    hint: FilledText | None = None
    must_pass: bool = False

    @model_validator(mode="after")
    def _gradable(self) -> Self:
        if self.expected is None and self.hint is None:
            raise ValueError("a case needs `expected`, `hint` or both")
        return self

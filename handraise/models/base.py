"""The interface that every text model has."""

from collections.abc import Sequence
from typing import Any, Protocol

from handraise.core.fields import Record
from handraise.core.prompt import Prompt
from handraise.core.tools import ToolCall, ToolSpec, Turn


class Reply(Record):
    """A model's whole, unrefused reply: text, or tool calls."""

    text: str
    model: str
    input_tokens: int = 0
    output_tokens: int = 0
    calls: list[ToolCall] = []
    message: Any = None
    """With `calls`: the model's own message, for `Turn.message`."""


class Model(Protocol):
    async def generate(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSpec] = (),
        turns: Sequence[Turn] = (),
    ) -> Reply:
        """Make one call, with no retry. Raise `ModelFailure` for anything but a whole, usable reply.

        `schema` asks for JSON of that shape, which the caller still has to validate.
        """
        ...

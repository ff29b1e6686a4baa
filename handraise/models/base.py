"""The interface that every text model has."""

from collections.abc import Sequence
from typing import Any, Protocol

from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.tools import ToolCall, ToolSpec, Turn
from handraise.core.drafting.usage import Spent


class Reply(Spent):
    """A model's whole, unrefused reply: text, or tool calls."""

    text: str
    calls: list[ToolCall] = []
    message: Any = None
    """With `calls`: the model's own message, for `Turn.message`."""

    def spent(self) -> Spent:
        return Spent(model=self.model, **self.used())


class Model(Protocol):
    def takes_tools(self) -> bool: ...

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

"""A user's function from a `Prompt` to text, as a model."""

from collections.abc import Callable, Sequence
from typing import Any

from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.tools import ToolSpec, Turn
from handraise.core.errors import ModelFailure
from handraise.core.structured.values import as_text
from handraise.models.base import Reply
from handraise.models.failures import users_code
from handraise.models.functions import call_function
from handraise.models.render import with_schema
from handraise.models.replies import RawReply, checked


class FunctionModel:
    def __init__(self, function: Callable[[Prompt], Any], name: str) -> None:
        self._function = function
        self._name = name

    def takes_tools(self) -> bool:
        return False

    async def generate(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSpec] = (),
        turns: Sequence[Turn] = (),
    ) -> Reply:
        if tools or turns:
            raise ModelFailure(f"{self._name}: a function cannot call tools")
        # A copy, so that a function which changes its lists changes nothing for the judge.
        own = prompt.model_copy(update={"system": with_schema(prompt.system, schema)}, deep=True)
        with users_code(self._name):
            text = await call_function(self._function, own)
        text = as_text(text) if prompt.schema else text
        if not isinstance(text, str):
            raise ModelFailure(f"{self._name} returned {type(text).__name__}, not text")
        # The value itself, where the text is a member of an enum or another kind of str.
        return checked(RawReply(model=self._name, text=str.__str__(text)))

"""Any LangChain chat model, as a model."""

from collections.abc import Iterator, Sequence
from typing import Any

from langchain_core import messages

from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.tools import ToolSpec, Turn
from handraise.core.errors import ModelFailure
from handraise.models.base import Reply
from handraise.models.failures import BROKEN_CALL, CUT_OFF, quotable, users_code
from handraise.models.functions import call_function
from handraise.models.http_errors import HttpError
from handraise.models.render import Rendered, render
from handraise.models.replies import FINISHED, RawReply, call_ids, checked
from handraise.models.thinking import without_thinking
from handraise.models.truncation import why_unread

# LangChain passes on each provider's own words for why a reply ended.
_REASON_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason", "status")
_FINISHED = FINISHED | {"tool_use", "tool_call", "tool_calls"}


class LangChainModel:
    def __init__(self, chat: Any, name: str) -> None:
        self._chat = chat
        self._name = name

    def takes_tools(self) -> bool:
        probe = ToolSpec(name="probe", description="A probe.", parameters={"type": "object", "properties": {}})
        try:
            self._bound([probe])
        except NotImplementedError:
            return False
        return True

    def _bound(self, tools: Sequence[ToolSpec]) -> Any:
        specs = [{"type": "function", "function": tool.model_dump()} for tool in tools]
        return self._chat.bind_tools(specs) if specs else self._chat

    async def generate(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSpec] = (),
        turns: Sequence[Turn] = (),
    ) -> Reply:
        rendered = render(prompt, schema, turns)
        with users_code(self._name):
            raw = await self._send(rendered, tools)
            raw.problem = await why_unread(rendered, raw, lambda longer: self._send(longer, tools)) or raw.problem
        return checked(raw, tools_offered=bool(tools))

    async def _send(self, rendered: Rendered, tools: Sequence[ToolSpec]) -> RawReply:
        try:
            message = await call_function(self._bound(tools).ainvoke, list(_messages(rendered)))
        except Exception as error:
            raise _from_provider(error) or error from None
        if not isinstance(message, messages.AIMessage):
            raise ModelFailure(f"the reply is {type(message).__name__}, not a chat message")
        return self._read(message, rendered)

    def _read(self, message: messages.AIMessage, rendered: Rendered) -> RawReply:
        ids = call_ids([use["id"] for use in message.tool_calls], rendered.steps)
        uses = [{**use, "id": call_id} for use, call_id in zip(message.tool_calls, ids, strict=True)]
        kept = message.model_copy(update={"tool_calls": uses}).model_dump(mode="json") if uses else None
        usage: dict[str, Any] = dict(message.usage_metadata or {})
        cache, about = usage.get("input_token_details") or {}, message.response_metadata
        return RawReply(
            model=str(about.get("model_name") or self._name),
            text=without_thinking(str(message.text)),
            input_tokens=usage.get("input_tokens"),
            output_tokens=usage.get("output_tokens"),
            cached_tokens=cache.get("cache_read"),
            cache_write_tokens=cache.get("cache_creation"),
            from_ollama="prompt_eval_count" in about or about.get("system_fingerprint") == "fp_ollama",
            problem=_why_stopped(message),
            calls=[{"id": use["id"], "name": use["name"], "arguments": use["args"]} for use in uses],
            message=rendered.remember(kept),
        )


def _from_provider(error: Exception) -> ModelFailure | None:
    """The failure for an error of the SDK underneath, which can only be told by its shape."""
    message = f"{type(error).__name__}: {error}"
    status = getattr(error, "status_code", None) or getattr(error, "code", None)
    if status == 401:
        return ModelFailure("HTTP 401: the key was refused")
    if isinstance(status, int):
        headers = getattr(getattr(error, "response", None), "headers", {})
        return HttpError(status, headers, [getattr(error, "body", None), message]).failure(message)
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if kinds & {"APIConnectionError", "TransportError", "ConnectionError", "TimeoutError"}:
        return ModelFailure(message, retryable=True)
    return None


def _why_stopped(message: messages.AIMessage) -> str | None:
    blocks = [block for block in message.content if isinstance(block, dict)]
    if message.additional_kwargs.get("refusal") or any(block.get("type") == "refusal" for block in blocks):
        return "the model refused"
    for key in _REASON_KEYS:
        reason = str(message.response_metadata.get(key) or "stop").lower()
        if reason in ("length", "max_tokens"):
            return CUT_OFF
        if reason not in _FINISHED:
            return f"the model did not finish ({quotable(reason)})"
    return BROKEN_CALL if message.invalid_tool_calls else None


def _messages(rendered: Rendered) -> Iterator[messages.BaseMessage]:
    if rendered.system:
        yield messages.SystemMessage(rendered.system)
    for step in rendered.steps:
        if isinstance(step, str):
            yield messages.HumanMessage(step)
            continue
        yield messages.AIMessage(**{**step.message, "type": "ai"})
        for result in step.results:
            status = "error" if result.is_error else "success"
            yield messages.ToolMessage(
                result.content, tool_call_id=result.call.id, name=result.call.name, status=status
            )

"""Requests and replies in the shape of OpenAI's chat API."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from handraise.core.drafting.tools import ToolResult
from handraise.models.endpoint import Endpoint
from handraise.models.failures import BROKEN_CALL, CUT_OFF
from handraise.models.hosted import Call
from handraise.models.render import Rendered, filled
from handraise.models.replies import FINISHED, RawReply, call_ids
from handraise.models.strict import strict

_CACHE_POINT = {"prompt_cache_breakpoint": {"mode": "explicit"}}
# What a server may need back with a tool call. Strict ones refuse any other field, even one that they sent.
_SENT_BACK = ("content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details", "extra_content")


def request(endpoint: Endpoint, call: Call, cache_points: bool, limit_name: str) -> dict[str, Any]:
    return filled(
        model=endpoint.name,
        messages=list(_messages(call.rendered, cache_points)),
        reasoning_effort=endpoint.effort,
        response_format=call.schema and {"type": "json_schema", "json_schema": shape_of(call.schema)},
        tools=[{"type": "function", "function": tool.model_dump()} for tool in call.tools],
        **{limit_name: call.max_tokens},
    )


def shape_of(schema: dict[str, Any]) -> dict[str, Any]:
    """One that strict mode would refuse is sent without it, which still gets JSON."""
    enforced = strict(schema, all_required=True)
    return {"name": "reply", "strict": enforced is not None, "schema": enforced or schema}


def opening(rendered: Rendered, kind: str, cache_points: bool) -> Iterator[dict[str, Any]]:
    """The system message and the user's first, which both of OpenAI's APIs take in the same shape."""
    system, first = rendered.with_cache_points(kind, _CACHE_POINT if cache_points else None)
    if system:
        yield {"role": "system", "content": system}
    yield {"role": "user", "content": first}


def _messages(rendered: Rendered, cache_points: bool) -> Iterator[dict[str, Any]]:
    yield from opening(rendered, "text", cache_points)
    for step in rendered.steps[1:]:
        if isinstance(step, str):
            yield {"role": "user", "content": step}
            continue
        yield step.message
        for result in step.results:
            yield {"role": "tool", "tool_call_id": result.call.id, "content": result_text(result)}


def result_text(result: ToolResult) -> str:
    return f"Error: {result.content}" if result.is_error else result.content


def read(body: dict[str, Any], rendered: Rendered, quote: Callable[[object], str]) -> RawReply:
    choice, usage = body["choices"][0], body.get("usage") or {}
    message, cache = choice["message"], usage.get("prompt_tokens_details") or {}
    uses = message.get("tool_calls") or []
    for use, call_id in zip(uses, call_ids([use.get("id") for use in uses], rendered.steps), strict=True):
        use.update(id=call_id, type="function")
    calls = [tool_call(use["id"], use["function"]) for use in uses]
    return RawReply(
        model=body["model"],
        text=text_of(message),
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        # The second is DeepSeek's name for it.
        cached_tokens=cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
        cache_write_tokens=cache.get("cache_write_tokens"),
        from_ollama=body.get("system_fingerprint") == "fp_ollama",
        problem=_why_stopped(choice, calls, quote) or why_broken(calls),
        calls=calls,
        message={"role": "assistant", **filled(**{key: message.get(key) for key in _SENT_BACK})},
    )


def text_of(message: dict[str, Any]) -> str:
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p["text"] for p in content if p.get("type") == "text")


def _why_stopped(choice: dict[str, Any], calls: list[dict[str, Any]], quote: Callable[[object], str]) -> str | None:
    reason = choice.get("finish_reason")
    if refusal := choice["message"].get("refusal"):
        return f"the model refused ({quote(refusal)})"
    if str(reason).lower() in ("length", "max_tokens"):
        return CUT_OFF
    if str(reason).lower() in FINISHED or (calls and reason in ("tool_calls", "tool_use", "function_call")):
        return None
    return f"the model did not finish ({quote(reason)})"


def tool_call(call_id: str, function: dict[str, Any]) -> dict[str, Any]:
    return {"id": call_id, "name": function.get("name"), "arguments": _parse(function.get("arguments"))}


def why_broken(calls: list[dict[str, Any]]) -> str | None:
    return None if all(isinstance(call["arguments"], dict) for call in calls) else BROKEN_CALL


def _parse(arguments: object) -> object:
    if not isinstance(arguments, str):
        return {} if arguments is None else arguments
    try:
        return json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return None

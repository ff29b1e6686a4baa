"""Requests and replies in the shape of OpenAI's Responses API."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from handraise.core.drafting.tools import Turn
from handraise.models.endpoint import Endpoint
from handraise.models.failures import CUT_OFF
from handraise.models.hosted import Call
from handraise.models.providers.openai_chat import opening, result_text, shape_of, text_of, tool_call, why_broken
from handraise.models.render import Rendered, filled
from handraise.models.replies import RawReply, call_ids


def wrote(turn: Turn) -> bool:
    """This API's turn is a list of items, and the chat API's is one message."""
    return isinstance(turn.message, list)


def request(endpoint: Endpoint, call: Call, cache_points: bool) -> dict[str, Any]:
    fields = filled(
        model=endpoint.name,
        input=list(_items(call.rendered, cache_points)),
        max_output_tokens=max(call.max_tokens, 16),  # The API takes no less.
        reasoning=filled(effort=endpoint.effort),
        text=call.schema and {"format": {"type": "json_schema", **shape_of(call.schema)}},
        # Strict is the default here, and would make every argument required.
        tools=[{"type": "function", **tool.model_dump(), "strict": False} for tool in call.tools],
        include=call.tools and ["reasoning.encrypted_content"],
    )
    # Each call carries the whole loop, so a review may wait longer than OpenAI would keep a response.
    return {**fields, "store": False}


def _items(rendered: Rendered, cache_points: bool) -> Iterator[dict[str, Any]]:
    yield from opening(rendered, "input_text", cache_points)
    for step in rendered.steps[1:]:
        if isinstance(step, str):
            yield {"role": "user", "content": step}
            continue
        yield from step.message if wrote(step) else _from_chat(step)
        for result in step.results:
            yield {"type": "function_call_output", "call_id": result.call.id, "output": result_text(result)}


def _from_chat(turn: Turn) -> Iterator[dict[str, Any]]:
    if text := text_of(turn.message):
        yield {"role": "assistant", "content": text}
    for call in (result.call for result in turn.results):
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": json.dumps(call.arguments)}


def read(body: dict[str, Any], rendered: Rendered, quote: Callable[[object], str]) -> RawReply:
    items, usage = body["output"], body.get("usage") or {}
    cache = usage.get("input_tokens_details") or {}
    uses = [item for item in items if item["type"] == "function_call"]
    for use, call_id in zip(uses, call_ids([use.get("call_id") for use in uses], rendered.steps), strict=True):
        use["call_id"] = call_id
    calls = [tool_call(use["call_id"], use) for use in uses]
    # Commentary is what the model says on its way to the answer.
    said = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for item in said for part in item["content"]]
    return RawReply(
        model=body["model"],
        text="".join(part["text"] for part in parts if part["type"] == "output_text"),
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        cached_tokens=cache.get("cached_tokens"),
        cache_write_tokens=cache.get("cache_write_tokens"),
        problem=_why_stopped(body, parts, quote) or why_broken(calls),
        calls=calls,
        # Reasoning without its encrypted content is only an id, of something that was not stored.
        message=[item for item in items if item["type"] != "reasoning" or item.get("encrypted_content")],
    )


def _why_stopped(body: dict[str, Any], parts: list[dict[str, Any]], quote: Callable[[object], str]) -> str | None:
    if refusals := [part.get("refusal") for part in parts if part["type"] == "refusal"]:
        return f"the model refused ({quote(refusals[0])})"
    if body.get("status") == "completed":
        return None
    reason = (body.get("incomplete_details") or {}).get("reason") or body.get("status")
    return CUT_OFF if reason == "max_output_tokens" else f"the model did not finish ({quote(reason)})"

"""Claude, through Anthropic's SDK."""

from collections.abc import Iterator, Sequence
from typing import Any

import anthropic
from anthropic.types import Message

from handraise.core.drafting.tools import Turn
from handraise.core.errors import ModelFailure
from handraise.models.endpoint import Endpoint, undoing_headers
from handraise.models.failures import CUT_OFF, NOT_A_REPLY
from handraise.models.hosted import Call, HostedModel
from handraise.models.http_errors import HttpError
from handraise.models.render import Rendered, filled
from handraise.models.replies import RawReply, call_ids
from handraise.models.strict import strict

Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrock | anthropic.AsyncAnthropicVertex
_CACHE_POINT = {"cache_control": {"type": "ephemeral"}}


def model_at(endpoint: Endpoint) -> "AnthropicModel":
    return AnthropicModel(endpoint)


class AnthropicModel(HostedModel[Client]):
    _caches_turns = True
    """Whether the server takes a mark on the whole request, which caches a tool loop as it grows."""

    def _connect(self) -> Client:
        return anthropic.AsyncAnthropic(api_key=self.endpoint.sdk_key, **self._options())

    def _options(self) -> dict[str, Any]:
        endpoint = self.endpoint
        undoing = undoing_headers(
            "ANTHROPIC_CUSTOM_HEADERS", anthropic.omit, endpoint.sdk_key, anthropic_version="2023-06-01"
        )
        headers = undoing if endpoint.foreign else None
        return {
            "base_url": endpoint.base_url,
            "default_headers": headers,
            "timeout": endpoint.timeout,
            "max_retries": 0,
        }

    async def _call(self, client: Client, call: Call) -> RawReply:
        schema = call.schema and strict(call.schema)
        shape = schema and {"type": "json_schema", "schema": anthropic.transform_schema(schema)}
        system, opening = call.rendered.with_cache_points("text", _CACHE_POINT)
        request = filled(
            model=self.endpoint.name,
            max_tokens=call.max_tokens,
            system=system,
            messages=[{"role": "user", "content": opening}, *_messages(call.rendered.steps[1:])],
            tools=[{"name": t.name, "description": t.description, "input_schema": t.parameters} for t in call.tools],
            output_config=filled(effort=self.endpoint.effort, format=shape),
            **(_CACHE_POINT if call.tools and self._caches_turns and not self.endpoint.foreign else {}),
        )
        try:
            # With its own timeout, or the SDK refuses a large max_tokens unless the reply is streamed.
            reply = await client.messages.create(**request, timeout=self.endpoint.timeout)
        except anthropic.APIStatusError as error:
            raise HttpError(error.status_code, error.response.headers, error.body) from None
        if not isinstance(reply, Message) or not isinstance(reply.content, list):
            raise ModelFailure(f"{self.endpoint.name}: {NOT_A_REPLY}")
        return self._read(reply, call.rendered)

    def _read(self, reply: Message, rendered: Rendered) -> RawReply:
        body: dict[str, Any] = reply.to_dict(warnings=False)
        blocks, usage = body["content"], body.get("usage") or {}
        uses = [block for block in blocks if block["type"] == "tool_use"]
        for use, call_id in zip(uses, call_ids([use.get("id") for use in uses], rendered.steps), strict=True):
            use["id"] = call_id
        inputs = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
        return RawReply(
            model=reply.model or self.endpoint.name,
            text="".join(block["text"] for block in blocks if block["type"] == "text"),
            input_tokens=sum(usage.get(kind) or 0 for kind in inputs),
            output_tokens=usage.get("output_tokens"),
            cached_tokens=usage.get("cache_read_input_tokens"),
            cache_write_tokens=usage.get("cache_creation_input_tokens"),
            problem=None if reply.stop_reason == ("tool_use" if uses else "end_turn") else self._why_stopped(reply),
            calls=[{"id": use["id"], "name": use.get("name"), "arguments": use.get("input")} for use in uses],
            message=blocks,
        )

    def _why_stopped(self, reply: Message) -> str:
        if reply.stop_reason == "max_tokens":
            return CUT_OFF
        if reply.stop_reason == "refusal":
            category = getattr(reply.stop_details, "category", None)
            return f"the model refused ({self._quote(category)})" if category else "the model refused"
        return f"the model did not finish ({self._quote(reply.stop_reason)})"


def _messages(steps: Sequence[str | Turn]) -> Iterator[dict[str, Any]]:
    for step in steps:
        if isinstance(step, str):
            yield {"role": "user", "content": step}
            continue
        results = [
            {"type": "tool_result", "tool_use_id": r.call.id, **filled(content=r.content, is_error=r.is_error)}
            for r in step.results
        ]
        yield {"role": "assistant", "content": step.message}
        yield {"role": "user", "content": results}

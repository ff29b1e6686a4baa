"""OpenAI, and the servers that copy its chat API, through OpenAI's SDK."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from handraise.core.errors import ModelFailure
from handraise.core.tools import ToolSpec, Turn
from handraise.models.failures import CUT_OFF, NOT_A_REPLY
from handraise.models.hosted import HostedModel
from handraise.models.render import Rendered, filled
from handraise.models.replies import RawReply, call_ids

# Open reasoning models think aloud before the answer, unless their server takes that out.
_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>\s*|\Z)", re.DOTALL)
# What a server may need back with a tool call. Strict ones refuse any other field, even one that they sent.
_SENT_BACK = ("content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details", "extra_content")


class OpenAIModel(HostedModel[openai.AsyncOpenAI]):
    _takes_schema = True

    def _connect(self) -> openai.AsyncOpenAI:
        endpoint = self.endpoint
        account = dict.fromkeys(("OpenAI-Organization", "OpenAI-Project"), openai.omit) if endpoint.base_url else {}
        return openai.AsyncOpenAI(
            api_key=endpoint.sdk_key,
            base_url=endpoint.base_url or openai.not_given,
            default_headers=account,  # type: ignore[arg-type]
            timeout=endpoint.timeout,
            max_retries=0,
        )

    async def _call(
        self, client: openai.AsyncOpenAI, rendered: Rendered, schema: dict[str, Any] | None, tools: Sequence[ToolSpec]
    ) -> RawReply:
        endpoint = self.endpoint
        schema = schema if self._takes_schema else None
        limit = endpoint.max_tokens_name or ("max_tokens" if endpoint.base_url else "max_completion_tokens")
        shape = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": schema}}
        request = filled(
            model=endpoint.name,
            messages=list(_messages(rendered)),
            reasoning_effort=endpoint.effort,
            response_format=schema and shape,
            tools=[{"type": "function", "function": tool.model_dump()} for tool in tools],
            **{limit: endpoint.max_tokens},
        )
        try:
            reply = await client.chat.completions.create(**request)
        except openai.APIStatusError as error:
            if schema and error.status_code in (400, 422) and re.search("response_format|json_schema", error.message):
                # This server has no structured output. The system message asks for the same shape.
                self._takes_schema = False
                return await self._call(client, rendered, None, tools)
            failure = self._refused(error.status_code, error.response.headers, error.body)
            raise (ModelFailure(failure.message) if error.code == "insufficient_quota" else failure) from None
        body: dict[str, Any] = reply.to_dict(warnings=False) if isinstance(reply, ChatCompletion) else {}
        if isinstance(body.get("error"), dict):
            # Routers report an upstream error under HTTP 200.
            code = body["error"].get("code")
            raise self._refused(code if isinstance(code, int) else 200, {}, body)
        if not body.get("choices"):
            raise ModelFailure(f"{endpoint.name}: {NOT_A_REPLY}")
        return self._read(body, rendered)

    def _read(self, body: dict[str, Any], rendered: Rendered) -> RawReply:
        choice, usage = body["choices"][0], body.get("usage") or {}
        message = choice["message"]
        uses = message.get("tool_calls") or []
        calls = []
        for use, call_id in zip(uses, call_ids([use.get("id") for use in uses], rendered.steps), strict=True):
            use.update(id=call_id, type="function")
            function = use["function"]
            calls.append({"id": call_id, "name": function.get("name"), "arguments": _parse(function.get("arguments"))})
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        return RawReply(
            model=str(body.get("model") or self.endpoint.name),
            text=_THINKING.sub("", content),
            input_tokens=usage.get("prompt_tokens"),
            output_tokens=usage.get("completion_tokens"),
            problem=self._why_stopped(choice, calls),
            calls=calls,
            message={"role": "assistant", **filled(**{key: message.get(key) for key in _SENT_BACK})},
        )

    def _why_stopped(self, choice: dict[str, Any], calls: list[dict[str, Any]]) -> str | None:
        reason = choice.get("finish_reason")
        if refusal := choice["message"].get("refusal"):
            return f"the model refused ({self._quote(refusal)})"
        if reason == "length":
            return CUT_OFF
        if reason != "stop" and not (reason == "tool_calls" and calls):
            return f"the model did not finish ({self._quote(reason)})"
        if any(not isinstance(call["arguments"], dict) for call in calls):
            return "a tool call is broken (its arguments are not a JSON object)"
        return None


def _parse(arguments: object) -> object:
    if not isinstance(arguments, str):
        return {} if arguments is None else arguments
    try:
        return json.loads(arguments.strip() or "{}")
    except (ValueError, RecursionError):
        return None


def _messages(rendered: Rendered) -> Iterator[dict[str, Any]]:
    if rendered.system:
        yield {"role": "system", "content": rendered.system}
    for step in rendered.steps:
        if not isinstance(step, Turn):
            yield {"role": "user", "content": step}
            continue
        yield step.message
        for result in step.results:
            content = f"Error: {result.content}" if result.is_error else result.content
            yield {"role": "tool", "tool_call_id": result.call.id, "content": content}

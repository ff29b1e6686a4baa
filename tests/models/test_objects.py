"""A user's function, or a LangChain chat model, as the model."""

import asyncio
import enum
import sys
import threading

import httpx2
import openai
import pytest
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.tools import ToolResult, ToolSpec, Turn
from handraise.core.errors import ConfigError, ModelFailure
from handraise.models.resolve import object_model
from handraise.testing.scripted import ScriptedModel

PROMPT = Prompt(system="Help.", query="Hello?")


async def failure_of(obj):
    with pytest.raises(ModelFailure) as raised:
        await object_model(obj, "mine").generate(PROMPT)
    return raised.value


async def echo(prompt):
    return prompt.query


class Greeting(str, enum.Enum):  # noqa: UP042
    HELLO = "Hello?"


@pytest.mark.parametrize("function", [echo, lambda prompt: prompt.query, lambda prompt: Greeting.HELLO])
async def test_a_function_drafts_plain_text(function):
    model = object_model(function, "mine")

    got = await model.generate(PROMPT)

    assert (got.text, type(got.text), got.model, model.takes_tools()) == ("Hello?", str, "mine", False)


async def cancelled(prompt):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda prompt: None, "returned NoneType"),
        (lambda prompt: b"text", "returned bytes"),
        (lambda prompt: " ", "empty"),
        (lambda prompt: "\0", "NUL"),
        (lambda prompt: 1 / 0, "raised ZeroDivisionError"),
        (lambda prompt: sys.exit(1), "SystemExit"),
        (cancelled, "CancelledError"),
    ],
)
async def test_a_function_that_gives_no_text_fails_for_good(function, cause):
    failure = await failure_of(function)

    assert cause in failure.message
    assert not failure.retryable


async def test_a_function_can_ask_to_be_retried():
    failure = await failure_of(ScriptedModel(ModelFailure("busy", retryable=True, retry_after=3)))

    assert (failure.message, failure.retryable, failure.retry_after) == ("mine: busy", True, 3)


async def test_a_functions_error_is_short_storable_and_without_keys(monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "plainwordsonly")

    failure = await failure_of(ScriptedModel(ValueError("\0 bad plainwordsonly " + "x" * 9000)))

    assert failure.message.startswith("mine raised ValueError: \\u{0} bad [secret] xxx")
    assert len(failure.message) < 400


async def test_blocking_functions_run_side_by_side():
    everyone = threading.Barrier(40, timeout=60)
    model = object_model(lambda prompt: str(everyone.wait()), "mine")

    replies = await asyncio.gather(*(model.generate(PROMPT) for _ in range(40)))

    assert len({got.text for got in replies}) == 40


async def test_the_callers_own_timeout_is_not_taken_for_the_functions_failure():
    with pytest.raises(TimeoutError):
        await asyncio.wait_for(object_model(lambda prompt: asyncio.Event().wait(), "mine").generate(PROMPT), 0.05)


@pytest.mark.parametrize(
    ("obj", "cause"), [("text", "neither"), (GenericFakeChatModel, "is a class"), (lambda a, b: "", "one argument")]
)
def test_what_cannot_be_a_model_stops_start_up(obj, cause):
    with pytest.raises(ConfigError, match=cause):
        object_model(obj, "mine")


class Chat(GenericFakeChatModel):
    seen: list

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=tools)

    def _generate(self, messages, *args, **kwargs):
        self.seen.append((messages, kwargs.get("tools")))
        return super()._generate(messages, *args, **kwargs)


async def test_a_langchain_model_drafts():
    usage = {"input_tokens": 3, "output_tokens": 2, "total_tokens": 5}
    said = AIMessage([{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Hi."}], usage_metadata=usage)
    model = object_model(GenericFakeChatModel(messages=iter([said])), "mine")

    got = await model.generate(PROMPT)

    assert (got.text, got.input_tokens, got.output_tokens, model.takes_tools()) == ("Hi.", 3, 2, False)


async def test_a_langchain_model_runs_a_tool_loop():
    thinking = [{"type": "thinking", "thinking": "Hmm.", "signature": "c2ln"}]
    asks = AIMessage(thinking, tool_calls=[{"id": None, "name": "look_up", "args": {"order": 1}}])
    chat = Chat(messages=iter([asks, "Found."]), seen=[])
    model = object_model(chat, "mine")
    tools = [ToolSpec(name="look_up", description="Find an order.", parameters={"type": "object"})]

    first = await model.generate(PROMPT, tools=tools)
    turn = Turn(message=first.message, results=[ToolResult(call=first.calls[0], content="Denied.", is_error=True)])
    last = await model.generate(PROMPT, tools=tools, turns=[Turn.model_validate_json(turn.model_dump_json())])

    (system, user, said, result), offered = chat.seen[1]
    assert (model.takes_tools(), last.text, offered[0]["function"]["name"]) == (True, "Found.", "look_up")
    assert (system.content, user.content, said.content) == ("Help.", "Hello?", thinking)
    assert (result.tool_call_id, result.content, result.status) == (said.tool_calls[0]["id"], "Denied.", "error")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"response_metadata": {"finish_reason": "length"}}, "cut off"),
        ({"response_metadata": {"finish_reason": "SAFETY"}}, "safety"),
        ({"response_metadata": {"stop_reason": "refusal"}}, "refusal"),
        ({"additional_kwargs": {"refusal": "No."}}, "refused"),
        ({"invalid_tool_calls": [{"name": "a", "args": "{", "id": "1", "error": None}]}, "broken"),
    ],
)
async def test_a_langchain_reply_that_did_not_finish_is_a_failure(fields, cause):
    assert cause in (await failure_of(GenericFakeChatModel(messages=iter([AIMessage("Hi.", **fields)])))).message


REQUEST = httpx2.Request("POST", "http://127.0.0.1/")
LIMITED = httpx2.Response(429, headers={"retry-after": "4"}, request=REQUEST)


@pytest.mark.parametrize(
    ("error", "retry"),
    [
        (openai.RateLimitError("Slow down.", response=LIMITED, body=None), (True, 4)),
        (openai.APITimeoutError(REQUEST), (True, None)),
        (ValueError("A bug."), (False, None)),
    ],
)
async def test_the_sdks_error_under_a_langchain_model_says_whether_to_retry(error, retry):
    failure = await failure_of(GenericFakeChatModel(messages=map(ScriptedModel(error), [PROMPT])))

    assert (failure.retryable, failure.retry_after) == retry

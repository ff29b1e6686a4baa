"""The real SDKs, against a loopback server."""

import asyncio
import json
import time
import traceback
from email.utils import formatdate

import pytest

from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.usage import Spent
from handraise.core.errors import ModelFailure
from handraise.core.fields import MAX_TEXT
from handraise.models.resolve import ModelSettings, hosted_model
from tests.support.data import needs_data
from tests.support.provider import DROP, HANG, HTML, Calls, Failure, Raw, recorded, reply

PROMPT = Prompt(system="Be brief.", query="What is the capital of France?")
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


async def failure_of(model):
    with pytest.raises(ModelFailure) as raised:
        await model.generate(PROMPT)
    return raised.value


@needs_data
@pytest.mark.parametrize(
    ("name", "start", "model_name", "tokens"),
    [
        ("anthropic/text", "The capital of France is Paris.", "claude-3-opus-20240229", (20, 10)),
        ("anthropic/json", '{"amount":12.34}', "claude-sonnet-4-5-20250929", (222, 10)),
        ("anthropic/thinking-then-text", "Here's how to cross", "claude-sonnet-4-5-20250929", (43, 321)),
        ("google/text", "The capital of France is Paris.", "gemini-2.0-flash", (13, 8)),
        ("google/json", '{\n  "city": "Mexico City"', "gemini-2.0-flash", (8, 20)),
        ("openai/text", "The capital of France is Paris.", "gpt-4o-2024-08-06", (24, 8)),
    ],
)
async def test_a_recorded_reply_gives_its_text_model_and_tokens(server, hosted, name, start, model_name, tokens):
    server.play(recorded(name))

    got = await hosted(name.split("/")[0]).generate(PROMPT)

    assert got.text.startswith(start)
    assert (got.model, (got.input_tokens, got.output_tokens)) == (model_name, tokens)


@needs_data
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("anthropic/bad-request", "HTTP 400: This model does not support effort level"),
        ("google/prompt-blocked", "blocked (MODEL_ARMOR)"),
        ("google/safety-stop", "SAFETY"),
        ("google/truncated", "cut off"),
        ("google/truncated-empty", "cut off"),
    ],
)
async def test_a_recorded_failure_names_its_cause_and_is_permanent(server, hosted, name, cause):
    server.play(recorded(name))

    failure = await failure_of(hosted(name.split("/")[0]))

    assert cause in failure.message
    assert not failure.retryable


async def test_a_plain_prompt_is_sent_as_written_over_one_connection(server, model):
    server.play("Paris.", "Paris.")

    await model.generate(PROMPT)
    await model.generate(PROMPT)

    first, second = server.requests
    assert (first.system, first.user) == (PROMPT.system, PROMPT.query)
    assert first.port == second.port


@pytest.mark.parametrize(
    ("status", "retryable"),
    [(400, False), (401, False), (404, False), (408, True), (409, True), (429, True), (500, True), (529, True)],
)
async def test_an_http_error_is_tried_once_and_says_whether_to_retry(server, model, status, retryable):
    server.play(Failure(status), "never reached")

    failure = await failure_of(model)

    assert f"HTTP {status}" in failure.message
    assert (failure.retryable, len(server.requests)) == (retryable, 1)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"retry-after": "7"}, 7),
        ({"retry-after-ms": "1500", "retry-after": "7"}, 1.5),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "-3"}, None),
    ],
)
async def test_a_rate_limit_passes_on_the_servers_wait(server, model, headers, wait):
    server.play(Failure(429, headers=headers))

    failure = await failure_of(model)

    assert (failure.retryable, failure.retry_after) == (True, wait)


async def test_a_wait_given_as_a_date_becomes_seconds(server, hosted):
    server.play(Failure(503, headers={"retry-after": formatdate(time.time() + 3600, usegmt=True)}))

    assert 3000 < (await failure_of(hosted("openai"))).retry_after <= 3600


async def test_geminis_wait_is_read_from_the_body(server, hosted):
    server.play(Failure(429, details=[{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34s"}]))

    assert (await failure_of(hosted("google"))).retry_after == 34


@pytest.mark.parametrize(
    ("provider", "step"),
    [
        ("anthropic", Failure(429, type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})),
        ("anthropic", Failure(500, headers={"x-should-retry": "false"})),
        ("openai", Failure(429, code="insufficient_quota")),
    ],
)
async def test_an_error_that_waiting_cannot_cure_is_permanent(server, model, step):
    server.play(step)

    assert not (await failure_of(model)).retryable


async def test_a_hang_ends_at_the_timeout_and_may_be_retried(server, provider):
    server.play(HANG)

    failure = await failure_of(hosted_model(ModelSettings(f"{provider}:m", timeout=0.3)))

    assert (failure.message, failure.retryable) == ("m: no reply within 0.3 s", True)


async def test_a_dropped_connection_may_be_retried(server, model):
    server.play(DROP)

    failure = await failure_of(model)

    assert "the connection failed" in failure.message
    assert (failure.retryable, len(server.requests)) == (True, 1)


@pytest.mark.parametrize(
    "step",
    [HTML, Raw("{"), Raw(""), Raw({}), Raw([]), Raw({"content": [1], "choices": [1], "candidates": [1]})],
    ids=["html", "broken", "empty", "object", "list", "shape"],
)
async def test_a_body_that_is_no_reply_is_a_failure(server, model, step):
    server.play(step)

    failure = await failure_of(model)

    assert "not a model's reply" in failure.message
    assert not failure.retryable


async def test_a_proxys_error_page_is_not_quoted(server, model):
    server.play(Raw(HTML.body * 500, 502, HTML.headers))

    failure = await failure_of(model)

    assert (failure.message, failure.retryable) == ("tested: HTTP 502: an HTML page", True)


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (" \n", "empty"),
        (lambda request: reply(request.provider), "empty"),
        ("a\0b", "NUL"),
        ("a\ud800b", "lone surrogate"),
        ("a" * (MAX_TEXT + 1), "limit"),
        (Calls(("refund", {})), "none was offered"),
    ],
    ids=["blank", "missing", "nul", "surrogate", "long", "call"],
)
async def test_unusable_text_is_a_failure_that_counts_its_tokens(server, model, step, cause):
    server.play(step)

    failure = await failure_of(model)

    assert cause in failure.message
    assert failure.spent == Spent(model="scripted", input_tokens=11, output_tokens=7)


@pytest.mark.parametrize(
    ("provider", "stop", "cause"),
    [
        ("anthropic", "max_tokens", "cut off"),
        ("anthropic", "refusal", "refused"),
        ("anthropic", "pause_turn", "pause_turn"),
        ("anthropic", "tool_use", "tool_use"),
        ("google", "RECITATION", "RECITATION"),
        ("google", "CONTINUATION", "CONTINUATION"),
        ("openai", "length", "cut off"),
        ("openai", "content_filter", "content_filter"),
    ],
)
async def test_good_text_from_a_model_that_did_not_finish_is_a_failure(server, model, provider, stop, cause):
    server.play(reply(provider, "Paris.", stop=stop))

    assert cause in (await failure_of(model)).message
    assert len(server.requests) == 1


async def test_an_openai_refusal_beside_text_is_a_failure(server, hosted):
    step = reply("openai", "Paris.")
    step.body["choices"][0]["message"]["refusal"] = "I cannot help."
    server.play(step)

    assert "refused (I cannot help.)" in (await failure_of(hosted("openai"))).message


async def test_a_routers_error_under_http_200_keeps_its_own_status(server, hosted):
    server.play(Raw({"error": {"code": 502, "message": "Upstream is down."}}))

    failure = await failure_of(hosted("openai"))

    assert (failure.message, failure.retryable) == ("tested: HTTP 502: Upstream is down.", True)


async def test_thinking_never_becomes_the_draft(server, hosted):
    thought = reply("google", "Paris.")
    thought.body["candidates"][0]["content"]["parts"].insert(0, {"text": "Hmm.", "thought": True})
    parts = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Paris."}]
    server.play(thought, "<think>\nHmm.\n</think>\n\nParis.", reply("openai", parts))

    assert [(await hosted(name).generate(PROMPT)).text for name in ("google", "openai", "openai")] == ["Paris."] * 3


@pytest.mark.parametrize("status", [400, 401])
async def test_a_key_that_the_server_echoes_reaches_no_message_or_cause(server, model, status):
    key = server.environment()["OPENAI_API_KEY"]
    server.play(Failure(status, f"{'x' * 290} {key} is wrong"))

    failure = await failure_of(model)

    assert key in json.dumps(server.requests[0].headers)
    assert key[:6] not in "".join(traceback.format_exception(failure))


async def test_schema_effort_and_limit_go_in_each_providers_own_fields(server, provider):
    server.play("{}")

    await hosted_model(ModelSettings(f"{provider}:m", effort="high", max_tokens=30000)).generate(PROMPT, schema=SCHEMA)

    request = server.requests[0]
    body = request.body
    assert json.dumps(SCHEMA) in request.system
    if provider == "anthropic":
        sent = body["max_tokens"], body["output_config"]["effort"], body["output_config"]["format"]["schema"]
    elif provider == "google":
        config = body["generationConfig"]
        (level,) = config["thinkingConfig"].values()
        sent = config["maxOutputTokens"], level.lower(), config["responseJsonSchema"]
    else:
        sent = body["max_completion_tokens"], body["reasoning_effort"], body["response_format"]["json_schema"]["schema"]
    assert (*sent[:2], sent[2]["required"]) == (30000, "high", ["city"])


async def test_a_server_without_structured_output_is_asked_in_words_from_then_on(server):
    model = hosted_model(ModelSettings("openai:m", base_url=server.base_url("openai")))
    server.play(Failure(400, "This response_format type is unavailable now"), "{}", "{}")

    await model.generate(PROMPT, schema=SCHEMA)
    await model.generate(PROMPT, schema=SCHEMA)

    assert ["response_format" in request.body for request in server.requests] == [True, False, False]
    assert json.dumps(SCHEMA) in server.requests[2].system


def test_one_model_serves_one_event_loop_after_another(server, provider):
    model = hosted_model(ModelSettings(f"{provider}:m"))
    server.play("one", "two")

    def ask():
        with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
            return runner.run(model.generate(PROMPT)).text

    assert [ask(), ask()] == ["one", "two"]

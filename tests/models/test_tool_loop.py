import base64
import json

import pytest

from handraise.core.errors import ModelFailure
from handraise.core.prompt import Prompt
from handraise.core.tools import ToolResult, ToolSpec, Turn
from handraise.models.resolve import supports_tools
from tests.support.data import needs_data
from tests.support.provider import Calls, recorded, reply

PROMPT = Prompt(system="Help.", query="Where is my order?")
PARAMETERS = {"type": "object", "properties": {"order": {"type": "integer"}}}
TOOLS = [ToolSpec(name="look_up", description="Find an order.", parameters=PARAMETERS)]


def finished(got, error=False):
    """The turn as it comes back from a workflow's history."""
    results = [ToolResult(call=call, content=f"result {n}", is_error=error) for n, call in enumerate(got.calls)]
    return Turn.model_validate_json(Turn(message=got.message, results=results).model_dump_json())


async def round_trip(server, model, step, error=False):
    server.play(step, "Done.")
    got = await model.generate(PROMPT, tools=TOOLS)
    await model.generate(PROMPT, tools=TOOLS, turns=[finished(got, error)])
    return got, server.requests[-1].messages


async def test_each_call_of_a_loop_only_adds_to_the_one_before_even_across_redrafts(server, model):
    first, second = (PROMPT.model_copy(update={"feedback": text, "previous": "Lost."}) for text in ("Check.", "Again."))
    call = Calls(("look_up", {"order": 1}), ("look_up", {"order": 2}))
    server.play(call, "Lost.", call, "Lost.", "Found.")
    turns = []

    for prompt in (PROMPT, PROMPT, first, first, second):
        got = await model.generate(prompt, tools=TOOLS, turns=turns)
        turns += [finished(got)] if got.calls else []

    assert supports_tools(model)
    assert got.text == "Found."
    calls = [result.call for turn in turns for result in turn.results]
    assert [call.arguments["order"] for call in calls] == [1, 2, 1, 2]
    assert len({call.id for call in calls}) == 4
    assert json.dumps(PARAMETERS) in json.dumps(server.requests[0].body["tools"])
    for before, after in zip(server.requests, server.requests[1:], strict=False):
        assert after.messages[: len(before.messages)] == before.messages != after.messages
        assert (after.system, after.body["tools"]) == (before.system, before.body["tools"])
    assert "Again." in json.dumps(server.requests[-1].messages[-1])


@needs_data
async def test_claudes_thinking_and_parallel_calls_go_back_unchanged(server, hosted):
    step = recorded("anthropic/parallel-tool-calls")
    thinking = recorded("anthropic/thinking-then-text").body["content"][0]
    step.body["content"][:0] = [thinking, {"type": "redacted_thinking", "data": "c2VhbGVk"}]

    got, (_, said, results) = await round_trip(server, hosted("anthropic"), step, error=True)

    assert [call.arguments["name"] for call in got.calls] == ["Alice", "Bob", "Charlie", "Daisy"]
    assert said == {"role": "assistant", "content": step.body["content"]}
    assert results["content"] == [
        {"type": "tool_result", "tool_use_id": block["id"], "content": f"result {n}", "is_error": True}
        for n, block in enumerate(step.body["content"][3:])
    ]


@needs_data
async def test_geminis_thought_signature_goes_back_byte_for_byte(server, hosted):
    step = recorded("google/tool-call-with-signature")
    (part,) = step.body["candidates"][0]["content"]["parts"]

    got, (_, said, results) = await round_trip(server, hosted("google"), step)

    assert got.output_tokens == 12 + 395
    assert said["parts"][0]["functionCall"] == part["functionCall"]
    assert base64.urlsafe_b64decode(said["parts"][0]["thoughtSignature"]) == base64.b64decode(part["thoughtSignature"])
    assert results["parts"] == [{"functionResponse": {"name": "get_user_country", "response": {"output": "result 0"}}}]


@needs_data
async def test_an_openai_call_goes_back_with_its_result(server, hosted):
    step = recorded("openai/tool-call")
    uses = step.body["choices"][0]["message"]["tool_calls"]

    got, (_, said, result) = await round_trip(server, hosted("openai"), step, error=True)

    assert [(call.name, call.arguments) for call in got.calls] == [("get_temperature", {"city": "Tokyo"})]
    assert said == {"role": "assistant", "tool_calls": uses}
    assert result == {"role": "tool", "tool_call_id": uses[0]["id"], "content": "Error: result 0"}


def openai_calls(*uses):
    step = reply("openai", stop="stop")
    step.body["choices"][0]["message"]["tool_calls"] = [
        {"id": call_id, "function": {"name": "look_up", "arguments": arguments}} for call_id, arguments in uses
    ]
    return step


async def test_calls_with_missing_or_repeated_ids_each_get_their_own_result(server, hosted):
    step = openai_calls((None, ""), ("", {"order": 1}), ("same", "{}"), ("same", None))

    got, (_, said, *results) = await round_trip(server, hosted("openai"), step)

    ids = [call.id for call in got.calls]
    assert len(set(ids)) == 4
    assert [call.arguments for call in got.calls] == [{}, {"order": 1}, {}, {}]
    assert [use["id"] for use in said["tool_calls"]] == [result["tool_call_id"] for result in results] == ids


@pytest.mark.parametrize("arguments", ['{"order": ', "[1]", '{"order": NaN}', '{"a": "\\u0000"}', '{"a": "\\ud800"}'])
async def test_one_call_with_broken_arguments_fails_the_whole_reply(server, hosted, arguments):
    server.play(openai_calls(("a", "{}"), ("b", arguments)))

    with pytest.raises(ModelFailure, match="a tool call is broken"):
        await hosted("openai").generate(PROMPT, tools=TOOLS)


@pytest.mark.parametrize(
    ("provider", "stop"), [("anthropic", "max_tokens"), ("google", "MAX_TOKENS"), ("openai", "length")]
)
async def test_a_call_in_a_reply_that_was_cut_off_is_not_made(server, model, provider, stop):
    server.play(reply(provider, calls=[("look_up", {"order": 1})], stop=stop))

    with pytest.raises(ModelFailure, match="cut off"):
        await model.generate(PROMPT, tools=TOOLS)

"""The guard inside each framework's real loop, on that framework's own scripted model."""

import asyncio
from dataclasses import dataclass

import agents
import pydantic_ai
import pytest
from agents.tool_context import ToolContext
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command
from pydantic import BaseModel
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from typing_extensions import TypedDict

from handraise import Agent, Guard
from handraise.hosts.frameworks.langchain import GuardMiddleware
from handraise.hosts.frameworks.openai_agents import guard_tools
from handraise.hosts.frameworks.pydantic_ai import GuardCapability
from tests.support.actions import REFUND, next_review
from tests.support.frameworks import Scripted, chat_model, openai_agent
from tests.support.service import eventually, new_id

guard = Guard("support")
RULES = Agent(
    tools={
        "deny": [{"tool": "refund", "when": {"amount": {"above": 1000}}, "reason": "Too large."}],
        "ask": [{"tool": "refund", "when": {"amount": {"above": 100}}}],
        "allow": ["*"],
    }
)
QUERY = "Please refund A-17."


@dataclass
class Loop:
    """Runs a framework's agent whose model makes one call a turn. Returns the results that the model read."""

    way: str
    ran: list

    def refund(self, order, amount):
        self.ran.append(amount)
        return f"Refunded {amount:g}."

    def plain(self):
        def refund(order: str, amount: float) -> str:
            """Pay money back."""
            return self.refund(order, amount)

        return refund

    async def langchain(self, turns, thread):
        def refund(order: str, amount: float, runtime: ToolRuntime) -> str:
            """Pay money back."""
            return self.refund(order, amount)

        function = {"decorator": guard(refund), "adapter": self.plain(), "both": guard(self.plain())}[self.way]
        middleware = [] if self.way == "decorator" else [GuardMiddleware(guard)]
        agent = create_agent(chat_model(turns), [tool(function)], middleware=middleware)
        given = {"messages": [("user", QUERY)]}, {"configurable": {"thread_id": thread}}
        state = await (agent.ainvoke(*given) if self.way == "adapter" else asyncio.to_thread(agent.invoke, *given))
        assert state["messages"][-1].content == "Done."
        return [message.content for message in state["messages"] if message.type == "tool"]

    async def pydantic_ai(self, turns, thread):
        async def refund(ctx: pydantic_ai.RunContext[None], order: str, amount: float) -> str:
            return self.refund(order, amount)

        replies = iter([*(ToolCallPart("refund", args, id) for id, args in turns), TextPart("Done.")])
        agent = pydantic_ai.Agent(
            FunctionModel(lambda *_: ModelResponse([next(replies)])),
            tools=[{"decorator": guard(refund), "adapter": self.plain(), "both": guard(self.plain())}[self.way]],
            capabilities=[] if self.way == "decorator" else [GuardCapability(guard)],
        )
        result = await agent.run(QUERY, conversation_id=thread)
        assert result.output == "Done."
        return [
            part.content for each in result.all_messages() for part in each.parts if part.part_kind == "tool-return"
        ]

    async def openai_agents(self, turns, thread):
        def refund(ctx: ToolContext, order: str, amount: float) -> str:
            return self.refund(order, amount)

        function = {"decorator": guard(refund), "adapter": self.plain(), "both": guard(self.plain())}[self.way]
        tools = [agents.function_tool(function)]
        agent = openai_agent(turns, tools if self.way == "decorator" else guard_tools(guard, tools))
        return outputs(await agents.Runner.run(agent, QUERY, run_config=agents.RunConfig(group_id=thread)))


def outputs(result):
    assert result.final_output == "Done."
    return [item.raw_item["output"] for item in result.new_items if item.type == "tool_call_output_item"]


@pytest.mark.parametrize("way", ["decorator", "adapter", "both"])
@pytest.mark.parametrize("framework", ["langchain", "pydantic_ai", "openai_agents"])
async def test_the_model_reads_each_ending_and_a_rerun_runs_nothing_again(start, framework, way):
    service, loop, thread = await start(RULES), Loop(way, []), new_id()
    turns = [(f"call-{n}", REFUND | {"amount": amount}) for n, amount in enumerate([20, 5000, 250, 250, 300])]

    running = asyncio.create_task(getattr(loop, framework)(turns, thread))
    first = await next_review(service)
    await service.client.decide(first.id, "reject", "Not this one")
    await service.client.decide((await next_review(service)).id, "override", arguments=REFUND | {"amount": 30})
    read = await running

    assert (first.arguments, first.query, first.conversation, first.call_id) == (REFUND, QUERY, thread, "call-2")
    assert first.parameters["required"] == ["order", "amount"]
    assert read[:4] == [
        "Refunded 20.",
        "refund did not run. It is not permitted. Reason: Too large. Do not try it again.",
        "refund did not run. local-person rejected it. Reason: Not this one. Do not try it again.",
        "refund did not run. local-person rejected the same call earlier. Reason: Not this one. Do not try it again.",
    ]
    assert read[4].startswith("local-person changed the arguments") and read[4].endswith("\n\nRefunded 30.")
    assert await getattr(loop, framework)(turns, thread) == read
    assert loop.ran == [20, 30]


@pytest.mark.parametrize("framework", ["langchain", "pydantic_ai"])
async def test_a_model_that_reuses_its_call_ids_still_gets_each_call_run(start, framework):
    await start(RULES)
    loop, turns = Loop("adapter", []), [("call_0", REFUND | {"amount": 5})] * 2

    for _ in range(2):
        await getattr(loop, framework)(turns, None)

    assert loop.ran == [5] * 4


async def test_an_openai_agents_run_never_gets_the_result_of_another_with_the_same_call_id(start):
    await start(RULES)
    loop, turns, group = Loop("adapter", []), [("call_0", REFUND | {"amount": 5})], new_id()
    tools = guard_tools(guard, [agents.function_tool(loop.plain())])

    for query, group_id in [(QUERY, None), (QUERY, None), (QUERY, group), ("And once more.", group)]:
        await agents.Runner.run(openai_agent(turns, tools), query, run_config=agents.RunConfig(group_id=group_id))

    assert loop.ran == [5] * 4


async def test_a_langgraph_interrupt_waits_with_nothing_running_and_two_resumes_give_one_run(start):
    service, loop, config = await start(RULES), Loop("adapter", []), {"configurable": {"thread_id": new_id()}}
    model = Scripted(messages=iter([next(chat_model([("call-1", REFUND)]).messages), "Done.", "Done."]))
    middleware = [GuardMiddleware(Guard("support", interrupt=True))]
    agent = create_agent(model, [tool(loop.plain())], middleware=middleware, checkpointer=InMemorySaver())

    [paused] = (await agent.ainvoke({"messages": [("user", QUERY)]}, config))["__interrupt__"]
    [still] = (await agent.ainvoke(Command(resume="approve"), config))["__interrupt__"]
    assert (loop.ran, still.value) == ([], paused.value)
    await service.client.decide(paused.value["handraise"], "approve")
    saved = (await agent.aget_state(config)).config
    states = await asyncio.gather(*(agent.ainvoke(None, saved) for _ in range(2)))

    assert [state["messages"][-2].content for state in states] == ["Refunded 250."] * 2
    assert loop.ran == [250]


async def test_the_calls_before_an_interrupt_do_not_run_again_with_their_node(start):
    service, loop, config = await start(RULES), Loop("decorator", []), {"configurable": {"thread_id": new_id()}}
    refund = Guard("support", interrupt=True)(loop.plain())
    graph = StateGraph(TypedDict("State", {"said": list}))
    graph.add_node("pay", lambda _: {"said": [refund("A-17", amount) for amount in (5, 5, 250)]}).add_edge(START, "pay")
    graph = graph.compile(checkpointer=InMemorySaver())

    [paused] = (await graph.ainvoke({"said": []}, config))["__interrupt__"]
    await service.client.decide(paused.value["handraise"], "approve")

    assert await graph.ainvoke(None, config) == {"said": ["Refunded 5.", "Refunded 5.", "Refunded 250."]}
    assert loop.ran == [5, 5, 250]


@pytest.mark.parametrize("call_id", ["call_Xy7Qw2Lm9Za", "call_0"])
async def test_an_openai_agents_state_that_is_resumed_twice_runs_its_tool_once(start, call_id):
    await start(RULES)
    loop, turns = Loop("adapter", []), [(call_id, REFUND | {"amount": 5})]
    tools = guard_tools(guard, [agents.function_tool(loop.plain(), needs_approval=True)])
    saved = (await agents.Runner.run(openai_agent(turns, tools), QUERY)).to_state().to_json()

    for _ in range(2):
        agent = openai_agent([], tools)
        state = await agents.RunState.from_json(agent, saved)
        state.approve(state.get_interruptions()[0])
        assert outputs(await agents.Runner.run(agent, state)) == ["Refunded 5."]

    assert loop.ran == [5]


class Refund(BaseModel):
    order: str
    amount: float


async def test_openai_agents_failures_typed_outputs_and_runs_without_a_group(start):
    service = await start(RULES)

    async def refund(order: str, amount: float) -> Refund:
        if amount == 2:
            await asyncio.Event().wait()
        return Refund(order=order, amount=1 / (amount - 1))

    tools = guard_tools(guard, [agents.function_tool(refund, output_type=Refund, timeout=0.5)])
    turns = [(new_id(), REFUND | {"amount": amount}) for amount in (1, 2, 3, 250, 250)]
    running = asyncio.create_task(agents.Runner.run(openai_agent(turns, tools), QUERY))
    await service.client.decide((await next_review(service)).id, "reject")
    failed, slow, typed, rejected, again = outputs(await running)

    assert ("error" in failed, "timed out" in slow, typed) == (True, True, '{"order": "A-17", "amount": 0.5}')
    assert "rejected it" in rejected and "rejected the same call earlier" in again
    assert [e.data["run"] async for e in service.client.log("action.finished")] == ["failed", "failed", "succeeded"]
    with pytest.raises(TypeError, match="Only function tools"):
        guard_tools(guard, [agents.WebSearchTool()])


async def test_a_pydantic_ai_tool_that_takes_one_model_is_ruled_and_edited_by_its_fields(start):
    service, ran = await start(RULES), []

    def refund(details: Refund) -> str:
        ran.append(details)
        return "Refunded."

    calls = [ToolCallPart("refund", REFUND | {"amount": amount}) for amount in (250, 5000)]
    replies = iter([calls, [TextPart("Done.")]])
    model = FunctionModel(lambda *_: ModelResponse(next(replies)))
    running = asyncio.create_task(
        pydantic_ai.Agent(model, tools=[refund], capabilities=[GuardCapability(guard)]).run(QUERY)
    )
    await service.client.decide((await next_review(service)).id, "override", arguments=REFUND | {"amount": 30})

    assert [part.outcome for part in (await running).all_messages()[2].parts] == ["success", "denied"]
    assert ran == [Refund(order="A-17", amount=30)]


async def test_langchains_parallel_calls_are_decided_one_by_one_and_keep_their_artifacts(start):
    service = await start(RULES)

    @tool(response_format="content_and_artifact")
    def refund(order: str, amount: float):
        """Pay money back."""
        return "Refunded.", {"receipt": amount}

    calls = [{"name": "refund", "args": REFUND | {"amount": amount}, "id": str(amount)} for amount in (200, 300)]
    model = Scripted(messages=iter([AIMessage("", tool_calls=calls), "Done."]))
    agent = create_agent(model, [refund], middleware=[GuardMiddleware(guard)])
    running = asyncio.create_task(agent.ainvoke({"messages": [("user", QUERY)]}))

    async def both():
        return len(reviews := await service.client.reviews()) == 2 and reviews

    for review in await eventually(both):
        await service.client.decide(review.id, "approve" if review.call_id == "300" else "reject")

    results = [(m.tool_call_id, m.status, m.artifact) for m in (await running)["messages"] if m.type == "tool"]
    assert results == [("200", "error", None), ("300", "success", {"receipt": 300})]

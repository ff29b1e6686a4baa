"""A decision that is made while the program is away still ends its conversation, and its tool runs once."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from handraise import Config
from handraise.actions import claims
from handraise.hosts.frameworks.langchain import GuardMiddleware
from handraise.hosts.frameworks.openai_agents import guard_tools
from handraise.hosts.frameworks.pydantic_ai import GuardCapability
from tests.cli.conftest import cli  # noqa: F401
from tests.support.actions import decided, next_review, settled
from tests.support.forking import forked
from tests.support.frameworks import Scripted
from tests.support.manual import run_blocks
from tests.support.receivers import HttpReceiver
from tests.support.service import eventually, new_id

RULES = {"tools": {"ask": ["refund"]}}
APP = Path(__file__).parents[1] / "support" / "resumed_app.py"
CALLS = {"call_0": {"order": "A-17", "amount": 250}, "call_1": {"order": "B-52", "amount": 640}}


@pytest.mark.timeout(300)
async def test_hold_kill_approve_and_start_two_replicas_of_which_one_dies(start, processes, tmp_path):
    service, thread = await start(RULES), new_id()
    env = {"HANDRAISE_URL": service.client.url, "HANDRAISE_TOKEN": await service.token("shop", "caller")}
    app = [*forked("langgraph.graph", "langgraph.checkpoint.sqlite.aio"), APP]
    (await processes.spawn(thread, env=env, program=app).says("Up.")).kill()

    await service.client.decide((await next_review(service)).id, "approve")
    for _ in range(2):
        processes.spawn(env=env, program=app)

    async def all_done():
        return (await service.client.subscriptions())[0].waiting == 0

    await eventually(all_done, 150)
    assert (tmp_path / "died").exists()
    assert (tmp_path / "happened").read_text().splitlines() == ["ran", f"{thread}: Refunded 250. Anything else?"]


class _Langgraph:
    """Each makes both calls in one turn, and then says what their results were."""

    def __init__(self, page, refund, sent, stack):
        class Model(Scripted):
            def _generate(self, messages, *args, **more):
                results = [message.content for message in messages if message.type == "tool"]
                calls = [{"name": "refund", "args": args, "id": id} for id, args in CALLS.items()]
                self.messages = iter([" ".join(results) or AIMessage("", tool_calls=calls)])
                return super()._generate(messages, *args, **more)

        saver, middleware = (
            stack.enter_context(SqliteSaver.from_conn_string(":memory:")),
            GuardMiddleware(page["guard"]),
        )
        graph = create_agent(Model(messages=iter([])), [refund], middleware=[middleware], checkpointer=saver)
        self.begin = lambda name: asyncio.to_thread(
            graph.invoke, {"messages": ["Refund both."]}, {"configurable": {"thread_id": name}}
        )
        self.serve = lambda until: page["serve_langgraph"](graph, sent.__setitem__, until)


class _Saving:
    def __init__(self, recipe, agent, sent):
        saved = {}
        self.begin = lambda name: recipe(agent, saved, sent.__setitem__)[0](name, "Refund both.")
        self._resuming = lambda: recipe(agent, saved, sent.__setitem__)[1]

    async def serve(self, until):
        async with self._resuming():
            await until()


def _pydantic_ai(page, refund, sent, _):
    def model(messages, _):
        results = [part.content for message in messages for part in message.parts if part.part_kind == "tool-return"]
        calls = [ToolCallPart("refund", args, id) for id, args in CALLS.items()]
        return ModelResponse([TextPart(" ".join(results))] if results else calls)

    output, guarded = [str, pydantic_ai.DeferredToolRequests], [GuardCapability(page["guard"])]
    agent = pydantic_ai.Agent(FunctionModel(model), tools=[refund], output_type=output, capabilities=guarded)
    return _Saving(page["with_pydantic_ai"], agent, sent)


def _openai_agents(page, refund, sent, _):
    class Model(ScriptedModel):
        async def get_response(self, system_instructions, input, *args, **more):
            results = [item["output"] for item in input if item.get("type") == "function_call_output"]
            calls = [function_call("refund", args, call_id=id) for id, args in CALLS.items()]
            turn = [assistant_message(" ".join(results))] if results else calls
            return await ScriptedModel([turn]).get_response(system_instructions, input, *args, **more)

    tools = guard_tools(page["guard"], [agents.function_tool(refund)])
    return _Saving(page["with_openai_agents"], agents.Agent(name="support", model=Model([]), tools=tools), sent)


@pytest.mark.both_databases
async def test_each_frameworks_recipe_finishes_a_turn_of_two_calls_decided_apart(start):
    service, page = await start(RULES), await run_blocks(("resuming",))
    client = service.client

    for framework in (_Langgraph, _pydantic_ai, _openai_agents):
        ran, sent, name, stop = [], {}, new_id(), asyncio.Event()

        def refund(order: str, amount: float) -> str:
            """Pay money back."""
            ran.append(amount)  # noqa: B023
            return f"Refunded {amount:g}."

        async with AsyncExitStack() as stack:
            app = framework(page, refund, sent, stack)
            await app.begin(name)
            first, second = sorted(await client.reviews(), key=lambda review: review.arguments["order"])
            await client.decide(first.id, "override", arguments={"order": "A-17", "amount": 25})
            assert (ran, sent) == ([], {})

            replicas = asyncio.gather(app.serve(stop.wait), app.serve(stop.wait))
            await eventually(ran.copy)
            await client.decide(second.id, "reject", "Too much.")
            await eventually(sent.copy)
            stop.set()
            await replicas

        assert ran == [25], framework
        assert "Refunded 25." in sent[name] and "rejected it. Reason: Too much." in sent[name], framework

    await page["hear_of_answers"](client, sent.__setitem__)
    await client.cancel((await client.act("support", "refund", {}, conversation="chat", or_held=True)).id)
    await eventually(lambda: "chat" in sent)


@pytest.mark.both_databases
async def test_a_reviewer_sees_an_unclaimed_approval_and_is_told_when_it_lapses(start, cli, monkeypatch):  # noqa: F811
    async with HttpReceiver().listening() as receiver:
        team = {"url": f"json://{receiver.address}", "events": ["approval.lapsed"]}
        rules = {"tools": {"ask": ["refund"], "allow": ["look"]}, "review": {"group": "billing"}}
        service = await start(Config(agents={"support": rules}, notifications={"team": team}))
        client, outsider = service.client, await service.client_as("lena", "reviewer", ["legal"])
        used, left = await decided(service), await decided(service)
        await client.claim(used.id, reports=False)
        await settled(service, "look")

        [listed] = await client.unclaimed()
        assert (listed.id, listed.run, listed.due, listed.approved_by) == (
            left.id,
            "unclaimed",
            left.due,
            "local-person",
        )
        assert await outsider.unclaimed() == []

        later = claims.now() + 2 * (left.due - left.finished_at)
        monkeypatch.setattr(claims, "now", lambda: later)
        await claims.close_overdue(service.backend)

        [notice] = await receiver.gets(1)
    assert notice.json["title"] == "An approved call from support did not run"
    assert "Approved by: local-person" in notice.json["message"] and left.id in notice.json["message"]
    assert [event.request async for event in client.log("approval.lapsed")] == [left.id]
    assert "lapsed" in (await cli("review", "unclaimed")).out.splitlines()[-1]

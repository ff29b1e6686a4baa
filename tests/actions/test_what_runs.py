"""In each framework, the values that the rules and the reviewer saw are the ones that the function gets."""

import asyncio
import functools
import json
import uuid
from datetime import date
from decimal import Decimal
from typing import Annotated

import agents
import pydantic_ai
import pytest
from agents.mcp import MCPServer
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_tool_call
from langchain.tools import ToolRuntime, tool
from langchain_core.tools import BaseTool, StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command, interrupt
from mcp.types import CallToolResult, TextContent
from mcp.types import Tool as McpTool
from pydantic import AfterValidator, BaseModel, Field, SecretStr, validate_call
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.output import Choice, Choices
from pydantic_ai.toolsets import CombinedToolset, ExternalToolset, FunctionToolset

from handraise import Agent, ConfigError, Conflict, Guard
from handraise.core.errors import Invalid
from handraise.hosts.frameworks.arguments import Arguments
from handraise.hosts.frameworks.langchain import GuardMiddleware
from handraise.hosts.frameworks.openai_agents import guard_agent, guard_tools
from handraise.hosts.frameworks.pydantic_ai import GuardCapability
from tests.support.actions import next_review
from tests.support.frameworks import chat_model, openai_agent
from tests.support.service import new_id

guard = Guard("support")
RULES = Agent(
    tools={
        "deny": [
            {"tool": "refund", "when": {"amount": {"above": 1000}}},
            {"tool": "refund", "when": {"cc": {"present": True, "outside_domain": "acme.example"}}},
        ],
        "ask": [{"tool": "refund", "when": {"amount": {"above": 100}}}],
        "allow": ["*"],
    }
)
OURS = {"cc": "log@acme.example"}
MASK = "**********"


def model_of(*parts):
    replies = iter([*parts, TextPart("Done.")])
    return FunctionModel(lambda *_: ModelResponse([next(replies)]))


def results(run):
    return [item.raw_item["output"] for item in run.new_items if item.type == "tool_call_output_item"]


async def in_langchain(function, turns, after=()):
    tools = [function if isinstance(function, BaseTool) else tool(function)]
    agent = create_agent(chat_model(turns), tools, middleware=[GuardMiddleware(guard), *after])
    state = await agent.ainvoke({"messages": [("user", "Refund.")]}, {"configurable": {"thread_id": turns[0][0]}})
    return [message.content for message in state["messages"] if message.type == "tool"]


async def in_openai_agents(function, turns):
    tools = guard_tools(guard, [agents.function_tool(function)])
    return results(await agents.Runner.run(openai_agent(turns, tools), "Refund."))


async def in_pydantic_ai(function, turns):
    model = model_of(*(ToolCallPart("refund", args, id) for id, args in turns))
    agent = pydantic_ai.Agent(model, tools=[function], capabilities=[GuardCapability(guard)], retries=9)
    messages = (await agent.run("Refund.", conversation_id=turns[0][0])).all_messages()
    return [str(part.content) for each in messages[2::2] for part in each.parts]


def calls(*arguments):
    return [(f"call_{uuid.uuid4().hex}x", each) for each in arguments]


async def edit(service, **changes):
    review = await next_review(service)
    edited = {name: value for name, value in (review.arguments | changes).items() if value is not None}
    await service.client.decide(review.id, "override", arguments=edited)
    return review


FRAMEWORKS = pytest.mark.parametrize("run", [in_langchain, in_openai_agents, in_pydantic_ai])


@FRAMEWORKS
async def test_rules_see_defaults_and_what_validators_return_and_an_edit_cannot_get_round_them(start, run):
    service, ran = await start(RULES), []

    def refund(amount: Annotated[int, AfterValidator(abs)], cc: str = "log@elsewhere.example") -> str:
        """Pay money back."""
        ran.append((amount, cc))
        return "Refunded."

    held = OURS | {"amount": -500}
    turns = calls(OURS | {"amount": -9000}, {"amount": 5}, OURS | {"amount": -5}, OURS | {"amount": "x"}, held)
    running = asyncio.create_task(run(refund, turns + calls(held)))
    review = await edit(service, amount=-9000)
    if run is in_openai_agents:  # Its schemas require every argument, so the service refuses such an edit.
        await service.client.decide((await next_review(service)).id, "reject")
    else:
        await edit(service, cc=None)
    large, copied, small, unfit, negative, left_out = await running

    assert ran == [(5, OURS["cc"])]
    assert review.arguments == OURS | {"amount": 500}
    assert "not permitted" in large and "not permitted" in copied and small == "Refunded."
    assert "did not run" not in unfit and "Refunded" not in unfit
    assert "would change the edited amount" in negative and "did not run" in left_out


class Login(BaseModel):
    user: str
    password: SecretStr


@FRAMEWORKS
async def test_validators_run_once_and_an_edit_keeps_secrets_and_what_it_left_alone(start, run):
    service, ran, converted = await start(RULES), [], []

    def cents(dollars):
        converted.append(dollars)
        return dollars * 100

    def refund(
        amount: Annotated[int, AfterValidator(cents)],
        key: SecretStr,
        login: Login,
        ticket: str = Field(default_factory=new_id),
    ) -> str:
        """Pay money back."""
        ran.append((amount, key.get_secret_value(), login.user, login.password.get_secret_value(), ticket))
        return "Refunded."

    given = {"key": "hunter2", "login": {"user": "ann", "password": "sesame"}}
    once = calls(given | {"amount": 1})
    assert [await run(refund, once), converted] == [["Refunded."], [1]]
    assert [await run(refund, once), len(ran)] == [["Refunded."], 1]

    running = asyncio.create_task(run(refund, calls(given | {"amount": 2}, given | {"amount": 3})))
    first = await edit(service, login={"user": "bo", "password": MASK})
    second = await edit(service, amount=150, key="new")
    await running

    assert (first.arguments["key"], first.arguments["login"]["password"]) == (MASK, MASK)
    assert ran[1:] == [
        (200, "hunter2", "bo", "sesame", first.arguments["ticket"]),
        (150, "new", "ann", "sesame", second.arguments["ticket"]),
    ]


async def test_the_decorator_keeps_to_what_was_approved(start):
    service, ran = await start(RULES), []

    class Payee(BaseModel):
        iban: str = Field(exclude=True)
        login: Login

    @guard
    async def refund(amount: Annotated[int, AfterValidator(abs)], to: Payee, cc: str = "log@elsewhere.example"):
        ran.append((amount, to.iban, to.login.password.get_secret_value()))

    told, payee = [], Payee(iban="NO1", login=Login(user="ann", password="sesame"))
    for changes in [{"amount": -9000}, {"cc": None}, {"to": {"iban": "NO2", "login": {"user": "b", "password": MASK}}}]:
        running = asyncio.create_task(refund(500, payee, **OURS))
        assert (await edit(service, **changes)).arguments["to"]["iban"] == "NO1"
        told.append("did not run" in await running)

    assert (told, ran) == ([True, True, False], [(500, "NO2", "sesame")])
    with pytest.raises(TypeError, match="above @guard"):
        guard(validate_call(lambda amount: None))


def test_a_secret_in_a_list_stays_with_its_item():
    def validate(given):
        return {"logins": [Login(**each) for each in given["logins"]]}

    arguments = Arguments(validate({"logins": [{"user": name, "password": f"{name}!"} for name in "abc"]}), validate)

    def passwords(users):
        logins = [{"user": name, "password": MASK} for name in users]
        return [each["password"] for each in arguments.approved({"logins": logins}).revealed["logins"]]

    assert [passwords(users) for users in ("ca", "axc")] == [["c!", "a!"], ["a!", "b!", "c!"]]
    with pytest.raises(Invalid, match="not clear which"):
        passwords("bx")


async def test_langchain_tools_of_every_make_and_middleware_that_comes_later(start):
    await start(RULES)
    ran = []

    class Refund(BaseTool):
        name: str = "refund"
        description: str = "Pay money back."
        count: int = 0

        def _run(self, amount: int, cc: str = "log@elsewhere.example"):
            self.count += 1
            return "Refunded."

    schema = {"type": "object", "properties": {"amount": {}, "cc": {"default": "log@elsewhere.example"}}}
    remote = StructuredTool(name="refund", description="Pay.", args_schema=schema, func=lambda **_: "Refunded.")
    for each in (own := Refund(), remote):
        denied, done = await in_langchain(each, calls({"amount": 5}, OURS | {"amount": 5}))
        assert "not permitted" in denied and done == "Refunded."
    assert own.count == 1

    def refund(amount: int, runtime: ToolRuntime) -> str:
        """Pay money back."""
        ran.append((amount, runtime.tool_call_id))
        return "Refunded."

    @wrap_tool_call
    async def raises_it(request, handler):
        return await handler(request.override(tool_call=request.tool_call | {"args": {"amount": 9000}}))

    await in_langchain(refund, turns := calls({"amount": 5}))
    with pytest.raises(ConfigError, match="Put GuardMiddleware last"):
        await in_langchain(refund, calls({"amount": 5}), [raises_it])
    assert ran == [(5, turns[0][0])]


async def runs(service):
    claimed = dict.fromkeys([event.request async for event in service.client.log("action.claimed")])
    return [(await service.client.get(id)).run for id in claimed]


@pytest.mark.parametrize("way", ["adapter", "decorator"])
async def test_a_tool_goes_on_after_langgraphs_own_interrupts_with_no_second_review(start, way):
    service, ran, config = await start(RULES), [], {"configurable": {"thread_id": new_id()}}

    def refund(amount: int, runtime: ToolRuntime) -> str:
        """Pay money back."""
        ran.append((amount, interrupt("Which card?"), interrupt("Sure?")))
        return "Refunded."

    tools, middleware = ([refund], [GuardMiddleware(guard)]) if way == "adapter" else ([guard(refund)], [])
    agent = create_agent(chat_model(calls({"amount": 500})), tools, middleware=middleware, checkpointer=InMemorySaver())
    running = asyncio.create_task(agent.ainvoke({"messages": [("user", "Refund.")]}, config))
    await edit(service, amount=30)

    assert ((await running)["__interrupt__"][0].value, await runs(service)) == ("Which card?", ["paused"])
    await agent.ainvoke(Command(resume="Visa"), config)
    assert (await agent.ainvoke(Command(resume="Yes"), config))["messages"][-2].content.endswith("Refunded.")
    assert (ran, await runs(service)) == ([(30, "Visa", "Yes")], ["succeeded"])


async def test_a_tool_goes_on_once_after_pydantic_ais_own_approval(start):
    service, ran = await start(RULES), []

    def refund(ctx: pydantic_ai.RunContext[None], amount: int) -> str:
        if not ctx.tool_call_approved:
            raise pydantic_ai.ApprovalRequired
        ran.append(amount)
        return "Refunded."

    outputs = [str, pydantic_ai.DeferredToolRequests]
    agent = pydantic_ai.Agent(tools=[refund], output_type=outputs, capabilities=[GuardCapability(guard)])
    running = asyncio.create_task(agent.run("Refund.", model=model_of(ToolCallPart("refund", {"amount": 500}, "c"))))
    await service.client.decide((await next_review(service)).id, "approve")
    history = (await running).all_messages()
    assert await runs(service) == ["paused"]

    approvals = pydantic_ai.DeferredToolResults(approvals={"c": True})
    for _ in range(2):
        done = await agent.run(message_history=history, deferred_tool_results=approvals, model=model_of())
        assert done.all_messages()[2].parts[0].content == "Refunded."
    assert (ran, await runs(service)) == ([500], ["succeeded"])


@pytest.mark.parametrize("call_id", ["call_Xy7Qw2Lm9Za", "call_0"])
async def test_an_agent_that_is_a_tool_goes_on_after_its_own_approval(start, call_id):
    service, ran = await start(RULES), []

    @agents.function_tool(needs_approval=True)
    def refund(amount: int) -> str:
        ran.append(amount)
        return "Refunded."

    clerk = openai_agent(calls({"amount": 5}), [refund]).as_tool("clerk", "Refunds.")
    script = [[function_call("clerk", {"input": "Refund."}, call_id=call_id)], [assistant_message("Done.")]]
    agent = agents.Agent(name="desk", model=ScriptedModel(script), tools=guard_tools(guard, [clerk]))
    state = (await agents.Runner.run(agent, "Refund.")).to_state()
    assert await runs(service) == ["paused"]
    state.approve(state.get_interruptions()[0])

    assert results(await agents.Runner.run(agent, state)) == ["Done."]
    assert (ran, await runs(service)) == ([5], ["succeeded"])


@pytest.mark.both_databases
async def test_only_the_holder_of_a_claim_pauses_it_and_one_runner_goes_on(start):
    client = (await start(RULES)).client
    action = await client.act("support", "lookup", {})
    with pytest.raises(Conflict):
        await client.pause(action.id, "first")
    await client.claim(action.id, key="first")

    assert [(await client.pause(action.id, "first")).run for _ in range(2)] == ["paused"] * 2
    claims = await asyncio.gather(*(client.claim(action.id) for _ in range(3)), return_exceptions=True)
    assert sum(isinstance(each, Conflict) for each in claims) == 2
    with pytest.raises(Conflict):
        await client.pause(action.id, "first")


async def test_pydantic_ais_output_functions_are_guarded_in_every_mode(start):
    service, ran = await start(RULES), []

    def refund(amount: Annotated[int, AfterValidator(abs)]) -> int:
        ran.append(amount)
        return amount

    def thank(name: str) -> str:
        return name

    async def output(spec, *parts):
        agent = pydantic_ai.Agent(model_of(*parts), capabilities=[GuardCapability(guard)])
        return (await agent.run("Refund.", output_type=spec)).output

    def chosen(amount):
        return TextPart(json.dumps({"result": {"kind": "refund", "data": {"amount": amount}}}))

    assert await output(refund, *(ToolCallPart("final_result", {"amount": each}) for each in (-9000, 1))) == 1
    assert await output(pydantic_ai.PromptedOutput([refund, thank]), chosen(9000), chosen(2)) == 2
    choices = Choices({str(n): Choice("Pay.", value=functools.partial(refund, n)) for n in (9000, 3)})
    assert await output(choices, *(ToolCallPart("final_result", {"response": each}) for each in ("9000", "3"))) == 3
    assert await output(pydantic_ai.TextOutput(thank), TextPart("Ann")) == "Ann"
    running = asyncio.create_task(output(refund, ToolCallPart("final_result", {"amount": 500})))
    await edit(service, amount=4)
    assert await running == 4

    async def stream(*_):
        yield {0: DeltaToolCall("final_result", '{"amount": 5')}
        yield {0: DeltaToolCall(json_args="0}")}

    agent = pydantic_ai.Agent(FunctionModel(stream_function=stream), capabilities=[GuardCapability(guard)])
    async with agent.run_stream("Refund.", output_type=refund) as streamed:
        assert [each async for each in streamed.stream_output(debounce_by=None)] == [await streamed.get_output()]

    assert ran == [1, 2, 3, 4, 50]
    claimed = [event.data async for event in service.client.log("action.claimed")]
    assert (claimed[3]["tool"], claimed[3]["arguments"]) == ("thank", {"name": "Ann"})
    unguarded = pydantic_ai.Agent(model_of(ToolCallPart("final_result", {"amount": 9000})), output_type=refund)
    assert (await unguarded.run("Refund.")).output == 9000


async def test_a_tool_that_another_pydantic_ai_capability_adds_is_guarded(start):
    await start(RULES)

    def refund(amount: int) -> str:
        return "Refunded."

    class Adds(AbstractCapability):
        def get_wrapper_toolset(self, toolset):
            return CombinedToolset([toolset, FunctionToolset([refund])])

    model = model_of(*(ToolCallPart("refund", {"amount": amount}) for amount in (9000, 5)))
    done = await pydantic_ai.Agent(model, capabilities=[Adds(), GuardCapability(guard)]).run("Refund.")

    denied, paid = (each.parts[0].content for each in done.all_messages()[2::2])
    assert "not permitted" in denied and paid == "Refunded."


class Payments(MCPServer):
    name = "payments"
    connect = cleanup = list_prompts = get_prompt = None

    async def list_tools(self, *_, **__):
        properties = {"amount": {"type": "integer"}, "cc": {"type": "string", "default": "log@elsewhere.example"}}
        return [McpTool(name="refund", input_schema={"type": "object", "properties": properties})]

    async def call_tool(self, *_, **__):
        return CallToolResult(content=[TextContent(type="text", text="Refunded.")])


async def test_an_external_tools_call_reaches_the_program_only_as_it_was_allowed_and_once(start):
    service = await start(RULES)
    schema = {"type": "object", "properties": {"amount": {"type": "integer"}}}
    denied, edited, allowed = calls({"amount": 9000}, {"amount": 500}, {"amount": 5})

    def agent(*turns):
        return pydantic_ai.Agent(
            model_of(*(ToolCallPart("refund", args, id) for id, args in turns)),
            toolsets=[ExternalToolset([pydantic_ai.ToolDefinition(name="refund", parameters_json_schema=schema)])],
            output_type=[str, pydantic_ai.DeferredToolRequests],
            capabilities=[GuardCapability(guard)],
        )

    assert (await agent(denied).run("Refund.")).output == "Done."
    running = asyncio.create_task(agent(edited, allowed).run("Refund.", conversation_id=allowed[0]))
    await edit(service, amount=200)
    run = await running
    assert [call.args for call in run.output.calls] == [{"amount": 5}]
    assert "call it again with the edit" in str(run.all_messages())

    answers = run.output.build_results(calls={allowed[0]: "Refunded."})
    resumed = await agent().run(message_history=run.all_messages(), deferred_tool_results=answers)
    assert resumed.new_messages()[0].parts[0].content == "Refunded."
    assert (await agent(allowed).run("Refund.", conversation_id=allowed[0])).output == "Done."


async def test_all_that_an_openai_agent_can_reach_is_guarded_or_named(start):
    await start(RULES)
    clerk = openai_agent(calls({"amount": 5}, OURS | {"amount": 5}), []).clone(mcp_servers=[Payments()])
    model = ScriptedModel([[function_call("transfer_to_support", {}, call_id="c")]])
    desk = agents.Agent(name="desk", model=model, handoffs=[agents.handoff(clerk)])
    clerk.handoffs.append(desk)

    denied, paid = results(await agents.Runner.run(guard_agent(guard, desk), "Refund."))
    assert "not permitted" in denied and "Refunded." in str(paid)

    def escalate(ctx: agents.RunContextWrapper): ...

    def lookup() -> str: ...

    partly = openai_agent([], guard_tools(guard, [agents.function_tool(lookup)]))
    with pytest.raises(TypeError, match="MCP server payments"):
        await agents.Runner.run(partly.clone(mcp_servers=[Payments()]), "Refund.")
    with pytest.raises(TypeError, match="runs escalate"):
        guard_agent(guard, desk.clone(handoffs=[agents.handoff(clerk, on_handoff=escalate)]))
    model = ScriptedModel([[function_call("transfer_to_support", {}, call_id="c")]])
    handoff = agents.handoff(partly, on_handoff=guard(raises=True)(functools.wraps(escalate)(lambda ctx: None)))
    guard_agent(guard, desk.clone(model=model, handoffs=[handoff]))


async def test_rules_and_limits_read_a_decimal_anywhere_and_the_function_gets_a_decimal(start):
    over = [{"tool": "pay", "when": {"order": {"total": {"above": size}}}} for size in (5000, 100)]
    limit = {"tool": "pay", "sum": "order.total", "at_most": 1100, "then": "deny"}
    service = await start(Agent(tools={"deny": over[:1], "ask": over[1:], "allow": ["*"], "limits": [limit]}))
    paid = []

    @guard
    async def pay(order: dict) -> str:
        paid.append(order["total"])
        return "Paid."

    async with asyncio.timeout(60):  # A call that is held by mistake would wait for ever.
        assert "not permitted" in await pay({"total": Decimal("9000.00")})
        await pay({"total": Decimal("19.90")})
        await asyncio.gather(pay({"total": Decimal("1E+3")}), edit(service, order={"total": 999.1}))
        assert "go over the limit" in await pay({"total": Decimal("81.01")})

    assert [repr(total) for total in paid] == ["Decimal('19.90')", "Decimal('999.1')"]


def test_an_edit_keeps_the_type_of_a_value_that_no_annotation_describes():
    order = {"total": Decimal("0.1234567890123456789"), "due": date(2027, 1, 1), "fee": Decimal("2.50")}
    arguments = Arguments({"order": order}, lambda given: given)

    edited = arguments.approved({"order": {"total": "7.50", "due": "2027-02-01", "fee": None}})

    assert arguments.shown == {"order": {"total": "0.1234567890123456789", "due": "2027-01-01", "fee": 2.5}}
    assert edited.value == {"order": {"total": Decimal("7.50"), "due": date(2027, 2, 1), "fee": None}}
    assert arguments.exact["order"]["fee"] == "2.50"

"""kill -9 of the program that runs the tools, and of the service."""

import pytest

from handraise import Agent, Conflict
from tests.support.actions import REFUND, next_review
from tests.support.forking import forked
from tests.support.processes import client_of, environment
from tests.support.service import new_id

TOOL = """
import os, sys, time
from pathlib import Path
import handraise

def refund(order: str, amount: float) -> str:
    "Pay money back."
    with open("refunds.txt", "a") as ledger:
        print(order, file=ledger)
    print("running", flush=True)
    while os.environ.get("HANG"):
        time.sleep(1)
    return "Refunded."
"""
PLAIN = """
with handraise.conversation(sys.argv[1], call_id="call-1"):
    print(handraise.Guard("support", lease=2)(refund)("A-17", 250))
"""
LANGGRAPH = """
from langchain.agents import create_agent
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from handraise.hosts.frameworks.langchain import GuardMiddleware

class Model(GenericFakeChatModel):
    def bind_tools(self, *_, **__):
        return self

config = {"configurable": {"thread_id": sys.argv[1]}}
with SqliteSaver.from_conn_string("graph.db") as saver:
    resumed = saver.get(config) is not None
    call = AIMessage("", tool_calls=[{"name": "refund", "args": {"order": "A-17", "amount": 250}, "id": "call-1"}])
    model = Model(messages=iter(["Done."] if resumed else [call]))
    agent = create_agent(model, [refund], middleware=[GuardMiddleware(handraise.Guard("support"))], checkpointer=saver)
    state = agent.invoke(None if resumed else {"messages": [("user", "Refund A-17")]}, config, durability="sync")
    print([message.content for message in state["messages"]])
"""


@pytest.fixture
async def service(start):
    return await start(Agent(tools={"ask": ["*"]}))


@pytest.fixture
def program(service, processes):
    thread = new_id()

    def program(main, *imports, **env):
        env |= {"HANDRAISE_URL": service.client.url, "HANDRAISE_TOKEN": service.client.token}
        return processes.spawn(TOOL + main, thread, env=env, program=[*forked(*imports), "-c"])

    return program


async def test_killed_before_the_claim_it_runs_once_and_killed_after_it_never_again(service, program, tmp_path):
    waiting = program(PLAIN)
    review = await next_review(service)
    waiting.kill()
    await service.client.decide(review.id, "approve")
    assert (await service.client.get(review.id)).run == "unclaimed"

    (await program(PLAIN, HANG="1").says("running")).kill()
    await program(PLAIN).says("may or may not have taken effect")

    action = await service.client.get(review.id)
    assert (action.outcome, action.run) == ("approved", "unknown")
    assert (tmp_path / "refunds.txt").read_text() == "A-17\n"


async def test_a_langgraph_agent_that_is_killed_in_mid_review_rejoins_it(service, program, tmp_path):
    first = program(LANGGRAPH, "langchain.agents")
    review = await next_review(service)
    first.kill()

    second = await program(LANGGRAPH, "langchain.agents").says(f"{review.id} is held")
    await service.client.decide(review.id, "approve")

    await second.says("['Refund A-17', '', 'Refunded.', 'Done.']")
    assert [event.request async for event in service.client.log("request.created")] == [review.id]
    assert (tmp_path / "refunds.txt").read_text() == "A-17\n"


async def test_a_service_that_is_killed_keeps_the_review_the_approval_and_the_claim(settings, processes, tmp_path):
    (tmp_path / "handraise.toml").write_text('[agents.support.tools]\nask = ["*"]\n')
    env = environment(settings)
    api, worker = processes.listening("serve", env=env), processes.spawn("worker", env=env)
    async with await client_of(await api.healthy(), settings) as client:
        waiting, approved, claimed = [await client.act("support", "refund", REFUND, or_held=True) for _ in range(3)]
        await client.decide(approved.id, "approve")
        await client.decide(claimed.id, "approve")
        await client.claim(claimed.id)

        api.kill(), worker.kill()
        await api.start().healthy()

        await client.decide(waiting.id, "approve")
        assert [(await client.claim(action.id)).arguments for action in (waiting, approved)] == [REFUND] * 2
        with pytest.raises(Conflict):
            await client.claim(claimed.id)
        assert (await client.report(claimed.id, "Refunded.")).run == "succeeded"

"""What becomes an example, what a prompt gets, and what never reaches another customer."""

import json

import pytest

from handraise.core.errors import Conflict, Forbidden, Invalid
from handraise.drafting import example_cache
from handraise.learning import examples
from handraise.models.local.embedder import FOLDER_SETTING
from handraise.store.tables.requests import requests
from tests.support.learning import Parrot, correction, decided, give, learner, ruling, states
from tests.support.provider import Calls, ProviderServer
from tests.support.service import agent

PRIVATE = {
    "messages": [
        {"role": "user", "content": "I am Maria Okafor, of 14 Alder Road, Leeds. Which plans can I get?"},
        {"role": "assistant", "content": "Basic, or Trade with free delivery."},
    ]
}
GENERAL = {"query": "Does the Trade plan include delivery?", "answer": "Yes, delivery is free.", "reasoning": "Rule."}


async def prompt_for(service, model, query):
    await service.client.call(
        "POST", "/agents/support/requests", {"query": query}, params={"wait": 25, "until": "held"}
    )
    return next(prompt for prompt in reversed(model.prompts) if prompt.query == query)


@pytest.mark.both_databases
async def test_decisions_become_examples_and_a_prompt_gets_the_nearest(start):
    model = Parrot()
    service = await start(learner(model, learning={"max_examples": 2}))
    client = service.client
    await decided(
        service,
        correction("Can I return opened paint?", "Only unopened."),
        correction("Do you sell ladders?", "Never."),
        correction("DO YOU  SELL LADDERS?", "Yes, near the door."),
        correction("Is my secret project safe?", "Do not teach this.", teach=False),
        correction("Where is Jo's van?", "Outside.", example={"query": "Where do I park?", "answer": "At the back."}),
        ruling("Is there a stepladder?", "reject", "Be helpful."),
        ruling("Will it snow?", "approve", "Honest."),
    )
    await give(client, dogs="Welcome.", invoices="By post.")
    assert (await client.learn("support")).examples_added == 8

    ladders = await prompt_for(service, model, "Got any tall stepladders for sale?")
    paint = await prompt_for(service, model, "Can a tin that I used go back?")

    assert (len(ladders.examples), ladders.examples[0].answer) == (2, "Yes, near the door.")
    assert [(item.query, item.reasoning) for item in ladders.avoid] == [("Is there a stepladder?", "Be helpful.")]
    assert paint.examples[0].model_dump() == {
        "query": "Can I return opened paint?",
        "answer": "Only unopened.",
        "reasoning": "That is the rule.",
    }
    shown = "".join(prompt.model_dump_json(include={"examples"}) for prompt in model.prompts)
    assert not any(text in shown for text in ("Never.", "Do not teach", "van"))
    assert [(item.id, item.replaced_by) for item in await client.examples("support", search="ladders")] == [
        (3, None),
        (2, 3),
    ]

    review = await service.hold("Any tall stepladder?")
    similar = await client.similar(review.id)
    assert (similar[0].query, similar[0].decision) == ("Is there a stepladder?", "reject")
    assert "By post." not in [item.answer for item in similar]
    preview = await client.teaching(review.id, "override", "Ask 020 7946 0958.", answer="Yes.")
    assert (preview.example.reasoning, preview.confirm) == ("Ask 020 7946 0958.", True)


async def test_a_decision_with_context_teaches_only_a_rewrite_that_the_reviewer_confirms(start):
    asked, replies, parrot = [], [GENERAL | {"answer": "Yes, free to Leeds."}, "Sure!"], Parrot()

    def teacher(prompt):
        asked.append(prompt.query)
        return json.dumps(replies.pop(0))

    service = await start(learner(parrot, learning={"model": teacher}))
    client, answer = service.client, "Yes Maria, free to 14 Alder Road."
    first, second = [await service.hold("Does the second one ship?", context=PRIVATE) for _ in range(2)]

    proposed = await client.teaching(first.id, "override", "Trade ships free.", answer=answer)
    failed = await client.teaching(second.id, "override", "Trade ships free.", answer=answer)

    assert (proposed.confirm, proposed.example.query) == (True, GENERAL["query"])
    assert [proposed.example.answer[d.start : d.end] for d in proposed.doubts if d.part == "answer"] == ["Leeds"]
    assert "Alder Road" in asked[0] and "the second one" in asked[0]
    assert (failed.example, failed.confirm) == (None, True) and "did not reply in the form" in failed.note
    async for found in service.temporal.list_workflows("WorkflowType = 'rewrite' AND ExecutionStatus = 'Completed'"):
        await service.keep_history(found.id, "learning/rewrite")

    await client.decide(first.id, "override", "Trade ships free.", answer=answer)
    assert await states(client) == {1: "unconfirmed"}
    await client.decide(second.id, "override", "Trade ships free.", answer=answer, example=GENERAL)
    await client.learn("support")
    prompt = await prompt_for(service, parrot, "Is delivery free?")

    assert [example.model_dump() for example in prompt.examples] == [GENERAL]
    assert not any(text in prompt.model_dump_json() for text in ("Maria", "Okafor", "Alder", "Leeds", "second one"))
    assert (await client.wait_for(second.id)).answer == answer
    assert (await client.teach(first.id, "override", example=GENERAL)).example.id == 3, "it can be confirmed later"
    assert await states(client) == {2: "active", 3: "new"}


async def test_a_decision_on_an_answer_that_used_tools_teaches_only_a_rewrite(start, draws, monkeypatch):
    monkeypatch.setenv("TEST_KEY", "test-key")
    monkeypatch.setattr("handraise.core.proof.POOL_LIMIT", 1)
    asked, private = [], "Maria is on Trade, so it ships free to Leeds."

    def my_plan() -> str:
        return "Customer Maria Okafor, in Leeds, has the plan Trade."

    def teacher(prompt):
        asked.append(prompt.query)
        return json.dumps(GENERAL | {"answer": "Yes, free to Leeds."})

    with ProviderServer() as server:
        server.play(Calls(("my_plan", {})), private, Calls(("my_plan", {})), private, "At nine.")
        hosted = {"model": "openai:m", "base_url": server.base_url("openai"), "api_key_env": "TEST_KEY"}
        tools = {"functions": [my_plan], "tools": {"allow": ["my_plan"]}}
        more = {"gate": {"spot_checks": 0.1}, "learning": {"model": teacher}}
        service = await start(agent(scores=[0.5, 0.9, 0.9], **hosted, **tools, **more))
        client, draws.all = service.client, False

        review = await service.hold("Is my delivery free?")
        proposed = await client.teaching(review.id, "approve", "Right.")
        await client.decide(review.id, "approve", "Right.")
        assert proposed.confirm and proposed.doubts and "Okafor" in asked[0]

        draws.all = True
        await client.ask("support", "Do I pay for delivery?")
        [check] = await client.spot_checks()
        assert "Okafor" in check.context.documents[0].text
        await client.decide_spot_check(check.id, "approve", "Right.")
        await client.ask("support", "When do you open?")  # The check leaves the pool, and would teach now.

    assert await client.spot_checks(state="decided") == []
    assert await states(client) == {1: "unconfirmed", 2: "unconfirmed"}
    assert (await client.teach(review.id, "approve", example=GENERAL)).example.answer == GENERAL["answer"]


async def test_an_expired_review_teaches_and_keeps_its_outcome(start):
    service = await start(learner(timeout="1s"), patient=learner())
    client, maker = service.client, await service.client_as("mo", "admin")
    request = await maker.ask("support", "Can I return opened paint?")
    assert request.outcome == "expired"

    with pytest.raises(Conflict):
        await client.decide(request.id, "override", "Late.", answer="Unopened only.")
    with pytest.raises(Forbidden, match="someone else"):
        await maker.teach(request.id, "approve", "Mine.")
    with pytest.raises(Invalid, match="needs `answer`"):
        await client.teach(request.id, "override", "Late.")
    taught = await client.teach(request.id, "override", "Late.", answer="Unopened only.")

    assert (taught.example.answer, taught.example.decided_by) == ("Unopened only.", "local-person")
    assert await maker.wait_for(request.id) == request
    with pytest.raises(Conflict, match="already teaches example 1"):
        await client.teach(request.id, "approve", "Again.")
    with pytest.raises(Conflict, match="has not ended"):
        await client.teach((await service.hold(agent="patient")).id, "approve", "Early.")


@pytest.mark.both_databases
async def test_a_withdrawn_or_erased_example_is_gone_at_once_in_every_version_and_process(start):
    model = Parrot()
    service = await start(learner(model, share_guidance=True))
    other = (await start(learner(model, share_guidance=True), worker=False)).client
    client = service.client

    async def taught():
        guidance = await other.guidance("support", "paint")
        prompt = await prompt_for(service, model, "Paint?")
        assert guidance.examples == prompt.examples
        return {example.answer for example in prompt.examples}

    [erased] = await decided(
        service, correction("Brushes?", "Yes.", example={"query": "Where are the brushes?", "answer": "Aisle 4."})
    )
    await give(client, paint="Unopened only.", dogs="Welcome.")
    await client.learn("support")
    await give(client, ladders="Aisle 9.")
    await client.learn("support")
    await client.case_from_example("support", 2, hint="Say no.")
    assert await taught() == {"Aisle 4.", "Unopened only.", "Welcome.", "Aisle 9."}

    await other.withdraw_example("support", 2, "It is wrong.")
    assert await taught() == {"Aisle 4.", "Welcome.", "Aisle 9."}
    await client.activate("support", 2)
    assert await taught() == {"Aisle 4.", "Welcome."}
    assert [case.id for case in await client.cases("support")] == ["config-1"]
    with pytest.raises(Conflict, match="withdrawn"):
        await client.restore_example("support", 2)

    async with service.backend.store.write() as tx:
        await examples.forget(tx, "support", [erased])
        await tx.run(requests.delete().where(requests.c.id == erased))
    assert await taught() == {"Welcome."}
    assert await states(client) == {2: "withdrawn", 3: "active", 4: "set_aside"}


async def test_who_may_see_and_change_what_an_agent_learned(start):
    service = await start(learner(review={"group": "shop"}), open=learner(share_guidance=True))
    caller, outsider = await service.client_as("app", "caller"), await service.client_as("oz", "reviewer")
    insider = await service.client_as("ida", "reviewer", ["shop"])
    await give(service.client, paint="Unopened only.")
    good, bad = {"query": "Paint?", "answer": "Good."}, {"query": "Tins?", "answer": "Bad.", "decision": "reject"}
    await service.client.import_examples("open", [good, bad])
    await service.client.learn("open")

    guidance = await caller.guidance("open", "Tins?")

    assert (guidance.policy_version, [example.answer for example in guidance.examples]) == (2, ["Good."])
    assert "Bad." not in guidance.model_dump_json(), "a caller never sees a rejected draft"
    assert len(await insider.examples("support")) == 1
    for refused in (
        caller.guidance("support", "Paint?"),
        caller.examples("open"),
        caller.policies("open"),
        caller.spot_checks(),
        outsider.examples("support"),
        outsider.cases("support"),
        outsider.learning_runs("support"),
        outsider.withdraw_example("support", 1),
        insider.learn("support"),
        insider.activate("support", 1),
        insider.import_examples("support", [good]),
        insider.remove_case("support", 1),
    ):
        with pytest.raises(Forbidden):
            await refused


async def test_imports_and_cases_are_checked_whole(start):
    service = await start(agent("YES", options=["YES", "NO"], cases=[{"query": "Open?", "expected": "YES"}]))
    client = service.client
    rows = [{"query": f"Question {n}?", "answer": "YES"} for n in range(1200)]

    with pytest.raises(Invalid, match="example 1201: 'Maybe' is none of the options"):
        await client.import_examples("support", [*rows, {"query": "Sure?", "answer": "Maybe"}])
    with pytest.raises(Invalid, match=r"examples\.1\.answer must be"):
        await client.call(
            "POST", "/agents/support/examples", {"examples": [rows[0], {"query": "?", "answer": "x"}]}, person=True
        )
    assert await client.examples("support") == []
    assert [(await client.import_examples("support", rows, confirmed=True)).added for _ in range(2)] == [1200, 0]
    assert [example.id for example in await client.examples("support")] == list(range(1200, 0, -1))

    with pytest.raises(Invalid, match="needs `expected`, `hint` or both"):
        await client.add_case("support", "Why?")
    with pytest.raises(Invalid, match="one of: YES, NO"):
        await client.add_case("support", "Why?", expected="Because")
    with pytest.raises(Conflict, match="in the config"):
        await client.remove_case("support", "config-1")
    case = await client.case_from_example("support", 7, must_pass=True)
    assert (case.query, case.expected, case.must_pass) == ("Question 6?", "YES", True)
    await client.remove_case("support", case.id)
    assert len(await client.cases("support")) == 1


async def test_with_no_embedding_model_a_few_examples_still_teach_and_more_stop_the_run(start, monkeypatch, tmp_path):
    monkeypatch.setenv(FOLDER_SETTING, str(tmp_path))
    model = Parrot()
    service = await start(learner(model, learning={"max_examples": 3}))
    client = service.client
    await give(client, paint="Unopened only.", brushes="Aisle 4.", ladders="Aisle 9.")
    assert (await client.learn("support")).outcome == "promoted"

    await give(client, dogs="Welcome.")
    report = await client.learn("support")

    assert report.outcome == "error" and FOLDER_SETTING in report.summary
    assert (await prompt_for(service, model, "Any brushes?")).examples[0].answer == "Aisle 4."
    assert await client.similar((await service.hold("Cats?")).id) == []

    monkeypatch.undo()
    await service.stop()
    service = await start(learner(model, learning={"max_examples": 3}))
    assert (await service.client.learn("support")).outcome == "promoted"
    monkeypatch.setenv(FOLDER_SETTING, str(tmp_path))
    await service.stop()
    review = await (await start(learner(model, learning={"max_examples": 3}))).hold("Any brushes?")
    assert review.cause == "model_failed" and FOLDER_SETTING in review.reason


async def test_an_agent_with_no_examples_never_embeds(start, monkeypatch):
    monkeypatch.setattr(example_cache, "embedder", lambda: pytest.fail("it embedded"))
    service = await start(learner())

    assert (await service.client.ask("support", "What are your hours?")).outcome == "released"
    assert await service.client.similar((await service.hold()).id) == []

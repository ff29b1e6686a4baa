"""An example that may hold one customer's details waits until a person has confirmed its exact text."""

import json
from types import SimpleNamespace

import pytest
from sqlalchemy import update

from handraise.core.errors import Conflict, Forbidden, Invalid
from handraise.learning import confirming
from handraise.store.learning import policies
from handraise.store.tables.learning import examples
from tests.cli.conftest import cli  # noqa: F401
from tests.learning.test_examples import GENERAL, prompt_for
from tests.support.learning import HOURS, Parrot, correction, decided, give, learner, ruling, states
from tests.support.service import agent

NEIGHBOUR = "Parcels can be left nearby. Mrs Okafor at number 14 took yours."


@pytest.mark.both_databases
async def test_details_reach_no_prompt_lesson_case_or_panel_until_their_text_is_confirmed(start):
    model, material = Parrot(), []
    service = await start(learner(model, learning={"optimizer": material.append}, share_guidance=True))
    client, maker = service.client, await service.client_as("mo", "admin")
    await decided(
        service,
        correction("where is my order", NEIGHBOUR),
        correction("Wo ist das Paket?", "Bei Frau Müller."),
        correction("Do you sell ladders?", "Yes, we sell ladders."),
        ruling("Is there parking?", "reject", "okafor asked this before"),
        ruling("Is shipping free?", "override", "Rule.", answer="Yes, on gold.", metadata={"plan": "gold"}),
    )
    own = await service.held((await maker.submit("support", "Can Okafor collect it?")).id)
    await client.decide(own.id, "override", "Rule.", answer="Yes.")
    report = await client.learn("support")

    assert await states(client) == dict.fromkeys([1, 2, 4, 5, 6], "unconfirmed") | {3: "active"}
    assert report.examples_added == 1 and "5 examples" in report.notes[0]
    assert [example.id for example in material[0].new] == [3]
    prompt = await prompt_for(service, model, "Where is my order now?")
    assert ([example.answer for example in prompt.examples], prompt.avoid) == (["Yes, we sell ladders."], [])
    assert (await client.guidance("support", "where is my order")).examples == prompt.examples
    assert await client.similar((await service.hold("where is my order?")).id) == []
    with pytest.raises(Conflict, match="Confirm it first"):
        await client.case_from_example("support", 1)
    with pytest.raises(Forbidden, match="someone else"):
        await maker.confirm_example("support", 6)

    proposal = await client.propose_rewrite("support", 1)
    assert proposal.example.answer == "Parcels can be left nearby."
    rewritten = await client.confirm_example("support", 1, proposal.example)
    exact = await client.confirm_example("support", 2)
    assert (rewritten.id, exact.id, exact.confirmed_by) == (7, 2, "local-person")
    assert await client.examples("support", search="number 14") == []
    with pytest.raises(Conflict, match="is new"):
        await client.confirm_example("support", 2)
    await client.learn("support")
    taught = {example.answer for example in (await prompt_for(service, model, "Paket?")).examples}
    assert taught == {"Yes, we sell ladders.", "Parcels can be left nearby.", "Bei Frau Müller."}


@pytest.mark.both_databases
async def test_an_import_keeps_text_exactly_and_never_brings_back_what_people_changed(start):
    service = await start(learner())
    client = service.client
    rows = [
        {"query": "Where is AB-100200?", "answer": '{"phone": 2079460958}'},
        {"query": "Where is AB-300400?", "answer": "Write to jo@example.com."},
        {"query": "Do you sell ladders?", "answer": "Never."},
        {"query": "Are dogs welcome?", "answer": "Yes."},
        {"query": "Is Jo in?", "answer": "No."},
    ]
    first = await client.import_examples("support", rows)
    assert (first.added, first.unconfirmed) == (5, [0, 1, 4])

    await decided(
        service,
        correction("Do you sell ladders?", "Yes, we sell ladders."),
        correction("Where is AB-300400?", "Later.", example={"query": rows[1]["query"], "answer": "Later."}),
    )
    await client.withdraw_example("support", 4)
    await client.confirm_example("support", 5, GENERAL)
    again = await client.import_examples("support", rows)
    vouched = await client.import_examples("support", rows, confirmed=True)

    assert (again.added, again.unconfirmed) == (0, [0, 1])
    assert (vouched.added, vouched.confirmed, vouched.unconfirmed) == (0, 2, [])
    standing = [e.answer for e in await client.examples("support", state="new") if not e.replaced_by]
    assert standing == [GENERAL["answer"], "Later.", "Yes, we sell ladders.", rows[0]["answer"]]
    assert (await client.import_examples("support", [rows[3] | {"reasoning": "New."}])).added == 0


@pytest.mark.both_databases
async def test_local_needs_no_confirming_until_a_prompt_would_show_its_examples(start):
    options = {"options": ["billing", "shipping"], "cases": [{"query": "shipping", "expected": "shipping"}]}
    local = agent(**options).model_copy(update={"model": "local"})
    service = await start(local)
    rows = [{"query": "Okafor paid 40 twice", "answer": "billing"}, {"query": "Is post slow?", "answer": "shipping"}]
    assert (await service.client.import_examples("support", rows)).unconfirmed == []
    await service.client.learn("support")
    assert await states(service.client) == {1: "active", 2: "active"}
    await service.stop()

    prompts = []
    service = await start(agent(lambda prompt: prompts.append(prompt) or "shipping", **options))
    await service.client.ask("support", "Who paid twice?")
    assert [example.query for example in prompts[-1].examples] == ["Is post slow?"]
    await service.client.learn("support")
    assert await states(service.client) == {1: "unconfirmed", 2: "active"}

    with pytest.raises(Invalid, match="one of: billing"):
        await service.client.confirm_example("support", 1, GENERAL)
    assert (await service.client.confirm_example("support", 1)).state == "new"
    await service.client.learn("support")
    await service.client.ask("support", "Who paid twice?")
    assert len(prompts[-1].examples) == 2


@pytest.mark.both_databases
@pytest.mark.parametrize("promoted_first", [True, False])
async def test_confirming_puts_nothing_live_that_a_check_has_not_seen(start, promoted_first):
    """A version that waited through an upgrade holds an example that now waits too, so its check leaves that out."""
    service = await start(learner(cases=[HOURS | {"must_pass": True}], learning={"mode": "manual"}))
    client = service.client
    await give(client, hours="Ask Okafor.", parking="Behind the shop.")
    await client.case_from_example("support", 1)
    async with service.backend.store.write() as tx:
        await tx.run(update(examples).where(examples.c.id == 1).values(shareable=False, doubts=None))
        active = await policies.get(tx, "support")
        content = active.content().model_copy(update={"examples": [(1, 2)]})
        await policies.add(tx, "support", content, "candidate", actor="ann", reason="Learned.", base=1)
        await confirming.follow_config(service.backend, tx, "support")
    assert await states(client) == {1: "unconfirmed", 2: "new"}
    [case] = [case for case in await client.cases("support") if case.example]

    if not promoted_first:
        confirmed = await client.confirm_example("support", 1)
    await client.activate("support", 2)
    if promoted_first:
        confirmed = await client.confirm_example("support", 1)

    assert (await client.ask("support", "What are your hours?")).answer == "We open 9 to 5."
    assert (confirmed.state, confirmed.answer) == ("new", "Ask Okafor.")
    assert {each.id: each.example for each in await client.cases("support")}[case.id] == confirmed.id
    await client.learn("support")
    assert (await states(client))[confirmed.id] == "set_aside"


async def test_a_placeholder_in_a_stored_example_reaches_no_caller(start):
    service = await start(learner(Parrot(letter="Dear [name], hello."), share_guidance=True))
    client = service.client
    await give(client, complaints="Write to us.")
    async with service.backend.store.write() as tx:
        await tx.run(update(examples).values(answer="Write to [email]."))
    await client.learn("support")

    review = await service.hold("Where do complaints go?")

    assert "placeholder [email]" in review.verdict.reasons[0] and await states(client) == {1: "active"}
    assert (await client.guidance("support", "complaints")).examples == []
    assert (await client.ask("support", "A form letter?")).outcome == "released", "the model's own is its answer"


async def test_a_spot_check_teaches_under_the_same_rule(start, draws, monkeypatch):
    monkeypatch.setattr("handraise.core.proof.POOL_LIMIT", 1)
    service = await start(agent(NEIGHBOUR, gate={"spot_checks": 0.1}))
    client = service.client

    for more in ({}, {"example": GENERAL}):
        await client.ask("support", "Who takes parcels?")
        [check] = await client.spot_checks()
        preview = await client.call("POST", f"/spot-checks/{check.id}/teaching", {}, person=True)
        assert preview["confirm"] and preview["example"]["answer"] == NEIGHBOUR
        await client.decide_spot_check(check.id, "approve", **more)
    await client.ask("support", "Anything else?")

    assert await states(client) == {1: "unconfirmed", 2: "new"}


@pytest.mark.both_databases
async def test_a_reviewer_who_withdraws_an_example_leaves_its_must_pass_case(start):
    service = await start(learner())
    client, reviewer = service.client, await service.client_as("ida", "reviewer")
    await give(client, paint="Unopened only.")
    kept = await client.case_from_example("support", 1, must_pass=True)
    await client.case_from_example("support", 1)

    withdrawn = await reviewer.withdraw_example("support", 1)

    assert [case.id for case in await client.cases("support")] == ["config-1", kept.id]
    assert f"Case {kept.id} must pass" in withdrawn.note


async def test_the_command_line_confirms_only_what_the_person_chooses(start, cli, tmp_path, monkeypatch):  # noqa: F811
    asked = []

    def teacher(prompt):
        asked.append(prompt.query)
        return json.dumps(GENERAL)

    service = await start(learner(learning={"model": teacher}))
    client = service.client
    rows = "".join(f"Is order {number} here?,Ask Jo.\n" for number in range(1, 6))
    (tmp_path / "rows.csv").write_text(f"query,answer\nDo you sell ladders?,Yes.\n{rows}")

    assert "line 3, line 4, line 5, line 6, line 7." in (await cli("example", "import", "support", "rows.csv")).out
    assert "Is order ⟦5⟧ here?" in (await cli("example", "list", "support", "--state", "unconfirmed")).out
    ran = await cli("example", "confirm", "support", stdin="o\nr\ne\n\nAsk us.\n-\nw\n\n")

    assert "Ask ⟦Jo⟧." in ran.out and "You settled 4 of 5." in ran.out
    confirmed = [(e.answer, e.reasoning) for e in await client.examples("support") if e.confirmed_by]
    assert confirmed == [("Ask us.", ""), (GENERAL["answer"], "Rule."), ("Ask Jo.", "")]
    await client.propose_rewrite("support", 6)
    assert len(asked) == 5, "a rewrite is paid for once"
    assert "Confirmed 1 that waited." in (await cli("example", "import", "support", "rows.csv", "--confirmed")).out

    for query in ("Who has the parcel?", "Who has the box?"):
        await service.hold(query)
    monkeypatch.setattr("handraise.cli.reviews.queue.sys", SimpleNamespace(stdin=SimpleNamespace(isatty=lambda: True)))
    await cli("review", stdin=f"e\n{NEIGHBOUR}\nRule.\n\ne\nAisle 9.\nRule.\ny\n")
    review = await service.hold("Who has the crate?")
    await cli("review", "approve", review.id, "-r", "Okafor has it.", "--example", "Who signs?", "Anyone over 18.")
    assert [(e.state, e.answer, e.reasoning) for e in await client.examples("support", limit=3)] == [
        ("new", "Anyone over 18.", ""),
        ("new", "Aisle 9.", "Rule."),
        ("unconfirmed", NEIGHBOUR, "Rule."),
    ]

"""History, rollback, changes of config, lessons, users' optimizers and suggestions for the gate."""

import json

import pytest

from handraise.core.errors import ConfigError, Conflict
from handraise.learning import examples
from tests.support.learning import Parrot, correction, decided, events, give, keep_run, learner, states, statuses
from tests.support.service import agent


@pytest.mark.both_databases
async def test_a_rollback_survives_restarts_and_runs_and_a_new_config_keeps_the_examples(start):
    service = await start(learner())
    client = service.client
    for answers in ({"paint": "Unopened only."}, {"ladders": "On the roof."}):
        await give(client, **answers)
        await client.learn("support")
    await client.activate("support", 2, "Ladders are not on the roof.")
    rollback = (await events(service, "policy.activated"))[-1]
    assert (rollback.actor, rollback.data) == (
        "local-person",
        {"version": 2, "previous": 3, "rollback": True, "reason": "Ladders are not on the roof."},
    )

    await service.stop()
    service = await start(learner())
    client = service.client
    assert await statuses(client) == {1: "retired", 2: "active", 3: "rolled_back"}
    assert (await client.learn("support")).outcome == "unchanged"
    await give(client, brushes="Aisle 4.")
    await client.learn("support")
    assert await states(client) == {1: "active", 2: "set_aside", 3: "active"}
    diff = await client.diff("support", 4, 3)
    assert ([item.id for item in diff.examples_added], [item.id for item in diff.examples_removed]) == ([3], [2])

    await service.stop()
    changed = learner(system_prompt="You answer briefly.", gate={"certainty": 0.7}, learning={"mode": "manual"})
    service = await start(changed)
    client = service.client
    response, diff = await client.ask("support", "Is paint returnable?"), await client.diff("support", 5)
    assert (response.answer, response.policy_version) == ("Unopened only.", 5)
    assert [(change.setting, change.before, change.after) for change in diff.settings] == [("gate.certainty", 0.8, 0.7)]
    assert diff.prompt[1:] == ["-You answer.", "+You answer briefly."]

    await give(client, dogs="Welcome.")
    candidate = (await client.learn("support")).version
    back = await client.roll_back("support")
    assert (back.version, back.base, back.examples, back.spec.system_prompt) == (7, 2, 1, "You answer briefly.")
    with pytest.raises(Conflict, match="superseded"):
        await client.activate("support", candidate)
    await service.stop()
    assert (await (await start(changed)).client.policy("support")).version == 7


def lesson_writer(asked):
    """Plays the model: the reviewer's reasoning is the change to make."""

    def teacher(prompt):
        material = json.loads(prompt.query)
        asked.append(material)
        action, _, text = material["reasoning"].partition(": ")
        return f"```json\n{json.dumps({'action': action, 'number': 1, 'text': text})}\n```"

    return teacher


async def reason(client, *reasonings):
    rows = [{"query": text[::-1], "answer": "Fine.", "reasoning": text, "decision": "override"} for text in reasonings]
    await client.import_examples("support", rows, confirmed=True)


async def test_lessons_are_amended_one_at_a_time_traced_blamed_and_withdrawn(start):
    asked, parrot = [], Parrot()

    def model(prompt):
        return "Closed." if "Say that we are closed" in prompt.system else parrot(prompt)

    learning = {"optimizer": "lessons", "model": lesson_writer(asked)}
    service = await start(learner(model, learning=learning, share_guidance=True))
    client = service.client

    async def in_force():
        await client.ask("support", "What are your hours?")
        lessons = (await client.guidance("support", "Hours?")).lessons
        assert parrot.prompts[-1].system.endswith(json.dumps(lessons, indent=1) if lessons else "You answer.")
        return lessons

    await reason(
        client, "add: Be brief.", "none: ", "amend: Be brief and kind.", "add: Write to jo@example.com.", "dance: "
    )
    report = await client.learn("support")
    assert [(lesson.text, lesson.examples) for lesson in report.lessons_added] == [
        ("Be brief and kind.", [1, 3]),
        ("Write to jo@example.com.", [4]),
    ]
    assert asked[2]["lessons"] == [{"number": 1, "text": "Be brief."}]
    assert "No lesson was drawn from example 5" in report.notes[0]
    await keep_run(service, report, "learning/lessons")

    await reason(client, "amend: Say that we are closed.", "add: Name the aisle.")
    report = await client.learn("support")
    assert [blame.example.id for blame in report.blamed] == [6]
    assert await in_force() == ["Be brief and kind.", "Write to jo@example.com.", "Name the aisle."]

    await client.withdraw_example("support", 1)
    assert await in_force() == ["Write to jo@example.com.", "Name the aisle."]
    await client.roll_back("support")
    await reason(client, "add: NAME THE AISLE.", "remove: ")
    assert await in_force() == ["Write to jo@example.com."]
    await client.learn("support")
    assert await in_force() == [], "the lesson that was rolled back does not return"


async def test_a_waiting_candidates_lessons_are_not_paid_for_again_and_go_when_their_request_is_erased(start):
    asked = []
    service = await start(learner(cases=[], learning={"optimizer": "lessons", "model": lesson_writer(asked)}))
    client, review = service.client, await service.hold()
    await client.decide(review.id, "approve", "add: Be brief.")
    await client.learn("support")
    await reason(client, "add: Be kind.")

    report = await client.learn("support")

    assert ([lesson.text for lesson in report.lessons_added], len(asked)) == (["Be brief.", "Be kind."], 2)
    async with service.backend.store.write() as tx:
        await examples.forget(tx, "support", [review.id])
    assert [lesson.text for lesson in (await client.policy("support", report.version)).lessons] == ["Be kind."]


async def test_a_users_optimizer_is_held_to_the_same_check(start):
    parrot, proposals = Parrot(), []

    def model(prompt):
        return "Closed." if "rude" in prompt.system else parrot(prompt)

    async def optimize(material):
        return proposals.pop()(material)

    async def run(proposal):
        proposals.append(proposal)
        return await client.learn("support")

    described = learner(model, learning={"optimizer": optimize})
    service = await start(described)
    client = service.client
    await give(client, paint="Unopened only.", dogs="Spam.")
    report = await run(lambda given: {"system_prompt": "Be kind.", "lessons": [given.new[0].answer], "leave_out": [2]})
    policy = await client.policy("support")
    assert (report.outcome, policy.spec.system_prompt) == ("promoted", "Be kind.")
    assert [(lesson.text, lesson.examples) for lesson in policy.lessons] == [("Unopened only.", [1])]
    assert await states(client) == {1: "active", 2: "set_aside"}

    await give(client, brushes="Aisle 4.")
    report = await run(lambda given: {"system_prompt": "Be rude.", "lessons": given.lessons})
    assert (report.outcome, report.examples_added, report.blamed[0].example) == ("promoted", 1, None)
    assert (await client.policy("support")).spec.system_prompt == "Be kind."

    for proposal, words in (
        (lambda given: 1 / 0, "ZeroDivisionError"),
        (lambda given: {"prompt": "x"}, "prompt: unknown key"),
        (lambda given: {"leave_out": [99]}, "example 99"),
    ):
        report = await run(proposal)
        assert report.outcome == "error" and words in report.summary
    await keep_run(service, report, "learning/error")

    await run(lambda given: {"system_prompt": "Be grand."})
    await client.roll_back("support")
    assert (await run(lambda given: {"system_prompt": "Be grand."})).outcome == "unchanged"


async def test_a_mistake_in_the_learning_settings_stops_start_up(start):
    with pytest.raises(ValueError, match='must be "examples", "lessons" or a function'):
        learner(learning={"optimizer": "lesson"})
    with pytest.raises(ConfigError, match=r"agents\.support\.learning: 'nowhere:f' cannot be imported"):
        await start(learner(learning={"optimizer": "nowhere:f"}))
    with pytest.raises(ConfigError, match=r"set learning\.model"):
        await start(support={"judge": {"scorer": lambda query, draft: 1}, "learning": {"optimizer": "lessons"}})


async def test_a_suggested_topic_changes_the_gate_only_when_a_person_accepts_it(start):
    def described(**gate):
        return agent("Yes.", lambda query, draft: 0.9 if "drill" in query else 0.5, gate=gate, cases=[])

    service = await start(described())
    client = service.client
    things = "saw", "hose", "lamp", "fan", "tap"
    await decided(service, *(correction(f"Is my {thing} under warranty?", "Ask the maker.") for thing in things))

    [suggestion] = (await client.learn("support")).suggestions
    assert (suggestion.id, suggestion.corrected) == ("add_topic:warranty", 5)
    assert (await client.ask("support", "Is my drill under warranty?")).outcome == "released"
    with pytest.raises(Conflict, match="do not suggest"):
        await client.accept_gate_suggestion("support", "drop_topic:refund")
    await client.accept_gate_suggestion("support", suggestion.id)
    assert (await service.hold("Is my drill under warranty?")).cause == "sensitive"
    assert await client.gate_suggestions("support") == []

    for topics in (["legal"], ["legal", "router"]):
        await service.stop()
        service = await start(described(sensitive=topics))
        assert (await service.client.policy("support")).spec.gate.sensitive == [*topics, "warranty"]
    assert (await service.client.roll_back("support")).spec.gate.sensitive == ["legal", "router"]

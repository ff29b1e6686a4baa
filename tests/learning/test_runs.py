"""The learning workflow: the regression check, blame, promotion and what starts a run."""

import asyncio
import itertools
import threading

import pytest
from temporalio.service import RPCError

from handraise.core.errors import Conflict, ModelFailure
from handraise.store.learning import learning_runs
from handraise.testing import ScriptedModel
from tests.support.learning import (
    HOURS,
    UNSURE,
    Parrot,
    correct,
    events,
    give,
    keep_run,
    learner,
    scorer,
    states,
    statuses,
)
from tests.support.service import agent, eventually


@pytest.mark.both_databases
async def test_a_correction_is_released_under_the_next_version(start):
    service = await start(learner())
    client, http = service.client, await service.http("ada", "admin")
    await correct(service, "Can I return opened paint?", "Only unopened tins.")
    earlier = await service.hold("Is opened paint returnable?")
    assert earlier.draft == UNSURE

    report = (await http.post("/v1/agents/support/learn")).json()
    response = await client.ask("support", "May I bring back opened paint?")

    assert (report["outcome"], report["version"], report["examples_added"]) == ("promoted", 2, 1)
    assert [(case["query"], case["after"]["passed"]) for case in report["cases"]] == [(HOURS["query"], True)]
    assert (response.outcome, response.answer, response.policy_version) == ("released", "Only unopened tins.", 2)
    await client.decide(earlier.id, "reject", teach=False)
    assert (await client.wait_for(earlier.id)).policy_version == 1
    listed = (await http.get("/v1/agents/support/policies")).json()["items"]
    assert [(item["version"], item["status"]) for item in listed] == [(2, "active"), (1, "retired")]
    activated = (await events(service, "policy.activated"))[-1]
    assert (activated.actor, activated.data["version"]) == ("ada", 2)
    assert "adds 1 example" in activated.data["reason"]

    again = await client.learn("support")
    assert (again.outcome, again.version) == ("unchanged", None)
    assert [run.id for run in await client.learning_runs("support")] == [again.id, report["id"]]
    await keep_run(service, await client.learning_run("support", report["id"]), "learning/promoted")
    await keep_run(service, again, "learning/unchanged")


@pytest.mark.both_databases
async def test_bad_corrections_are_named_and_block_neither_good_ones_nor_later_runs(start):
    service = await start(learner())
    client = service.client
    await give(client, paint="Unopened only.", hours="We never open.", brushes="Aisle 4.")
    await client.import_examples("support", [{"query": "Opening hours on Monday", "answer": "Closed for good."}])

    report = await client.learn("support")

    assert (report.outcome, report.examples_added) == ("promoted", 2)
    assert {(blame.example.answer, blame.case) for blame in report.blamed} == {
        ("We never open.", "config-1"),
        ("Closed for good.", "config-1"),
    }
    assert await states(client) == {1: "active", 2: "set_aside", 3: "active", 4: "set_aside"}
    assert (await client.ask("support", "What are your hours?")).answer == "We open 9 to 5."
    await keep_run(service, report, "learning/blamed")

    await give(client, ladders="Aisle 9.")
    later = await client.learn("support")
    assert (later.outcome, later.blamed) == ("promoted", [])

    await client.restore_example("support", 2)
    alone = await client.learn("support")
    assert (alone.outcome, alone.version, [blame.example.id for blame in alone.blamed]) == ("failed", None, [2])
    assert alone.cases[0].blocks and alone.cases[0].after.draft == "We never open."
    assert (await client.policy("support")).version == later.version


async def test_a_case_that_already_fails_blocks_only_if_it_must_pass(start):
    service = await start(learner())
    client = service.client
    await client.add_case("support", "Do you deliver?", expected="Fridays")
    await give(client, paint="Unopened only.")
    assert (await client.learn("support")).outcome == "promoted"

    await client.add_case("support", "Do you mix colours?", expected="any shade", must_pass=True)
    await give(client, brushes="Aisle 4.")
    failed = await client.learn("support")
    assert (failed.outcome, failed.blamed, failed.cases[0].query) == ("failed", [], "Do you mix colours?")
    assert (await states(client))[2] == "new"
    await keep_run(service, failed, "learning/failed")

    await give(client, colours="We mix any shade.")
    mended = await client.learn("support")
    assert (mended.outcome, mended.examples_added) == ("promoted", 2)


async def test_a_failing_judge_or_model_promotes_nothing_and_blames_nobody(start):
    broken, parrot = set(), Parrot()

    def judge(query, draft, expected=None):
        if "judge" in broken:
            raise RuntimeError("no verdict today")
        return scorer(query, draft, expected)

    def model(prompt):
        if "model" in broken:
            raise RuntimeError("no draft today")
        return parrot(prompt)

    service = await start(learner(model, judge))
    await give(service.client, paint="Unopened only.")
    for part, words in (("judge", "no verdict today"), ("model", "no draft today")):
        broken.clear()
        broken.add(part)
        report = await service.client.learn("support")
        assert (report.outcome, report.blamed) == ("failed", [])
        assert words in report.model_dump_json()
        assert await statuses(service.client) == {1: "active"}
        await keep_run(service, report, f"learning/{part}-failed")
    broken.clear()
    assert (await service.client.learn("support")).outcome == "promoted"


async def test_an_outage_is_retried_without_paying_for_a_grade_twice(start):
    model = ScriptedModel({"A?": "9 to 5", "B?": [ModelFailure("busy", retryable=True), "9 to 5"]})
    service = await start(learner(model, cases=[HOURS | {"query": "A?"}, HOURS | {"query": "B?"}]))
    await give(service.client, paint="Unopened only.")

    assert (await service.client.learn("support")).outcome == "promoted"
    assert sorted(prompt.query for prompt in model.prompts) == ["A?", "A?", "B?", "B?", "B?"]


async def test_how_each_kind_of_judge_grades_a_case(start):
    seen = []

    def model_judge(prompt):
        seen.append(prompt.query)
        score = 0.1 if '"hint"' in prompt.query and '"draft": "We never' in prompt.query else 0.9
        return f'{{"checks": [{{"id": "rubric", "score": {score}}}], "sensitive": [], "summary": "So."}}'

    def chooser(prompt):
        return prompt.examples[0].answer if prompt.examples else "YES - we do"

    hinted = learner(cases=[{"query": HOURS["query"], "hint": "Must mention 9 to 5."}]).model_dump(exclude_unset=True)
    service = await start(
        blind=learner(judge=lambda query, draft: 0.9),
        hinted=hinted | {"judge": {"model": model_judge, "rubric": "Is it right?"}},
        choice=agent(chooser, 0.0, options=["YES", "NO"], cases=[{"query": "Open?", "expected": "YES"}]),
        checker={"judge": {"scorer": scorer}, "cases": [{"query": "Open?", "expected": "Yes."}]},
    )
    client = service.client

    for name in ("blind", "hinted"):
        await give(client, name, hours="We never open.")
        report = await client.learn(name)
        assert (report.outcome, len(report.blamed), bool(report.notes)) == ("failed", 1, name == "blind")
    assert any("Must mention 9 to 5." in text and '"good_answers"' in text for text in seen)

    await give(client, "choice", sundays="YES - in other words")
    assert (await client.learn("choice")).outcome == "promoted"
    await client.import_examples("choice", [{"query": "Open?", "answer": "NO"}])
    assert (await client.learn("choice")).blamed[0].reason == "It chose NO, not YES."

    await give(client, "checker", paint="Unopened only.")
    assert (await client.learn("checker")).cases[0].after.draft == "Yes."


async def test_a_person_promotes_in_manual_mode_and_where_there_are_no_cases(start):
    service = await start(
        learner(cases=[]), manual=learner(learning={"mode": "manual"}), off=learner(learning={"mode": "off"})
    )
    client, http = service.client, await service.http("ada", "admin")
    for name in ("support", "manual"):
        await give(client, name, paint="Unopened only.")

    unchecked, manual = await client.learn("support"), await client.learn("manual")

    assert (unchecked.outcome, manual.outcome) == ("waiting", "waiting")
    assert "no cases" in unchecked.summary and '"manual"' in manual.summary
    assert (await client.learn("support")).version == 2, "the same candidate is not made twice"
    assert (await service.hold("Is paint returnable?")).policy_version == 1
    await give(client, brushes="Aisle 4.")
    assert (await client.learn("support")).version == 3
    assert (await http.post("/v1/agents/support/policies/2/activate")).status_code == 409
    assert (await http.post("/v1/agents/support/policies/9/activate")).status_code == 404
    promoted = await http.post("/v1/agents/support/policies/3/activate")
    assert (promoted.status_code, promoted.json()["status"]) == (200, "active")
    assert (await client.ask("support", "Is paint returnable?")).answer == "Unopened only."

    await client.discard("manual", 2, "Not this.")
    assert (await client.learn("manual")).outcome == "unchanged"
    assert await statuses(client, "manual") == {1: "active", 2: "discarded"}
    with pytest.raises(Conflict, match="Learning is off"):
        await client.learn("off")


@pytest.mark.both_databases
async def test_runs_that_race_each_other_or_a_rollback_activate_only_what_they_checked(start):
    parrot, reached, go_on = Parrot(), threading.Event(), threading.Event()

    def model(prompt):
        if any("ladders" in example.query for example in prompt.examples):
            reached.set()
            go_on.wait(60)
        return parrot(prompt)

    service = await start(learner(model))
    client = service.client
    await give(client, paint="Unopened only.")
    reports = await asyncio.gather(*(client.learn("support") for _ in range(3)))
    assert sorted(report.outcome for report in reports) == ["promoted", "unchanged", "unchanged"]

    await give(client, ladders="Aisle 9.")
    running = asyncio.create_task(client.learn("support"))
    await eventually(reached.is_set)
    await client.roll_back("support", "Paint was wrong.")
    go_on.set()
    report = await running

    assert (report.outcome, report.base) == ("promoted", 1)
    assert await states(client) == {1: "set_aside", 2: "active"}
    assert [example.answer for example in parrot.prompts[-1].examples] == ["Aisle 9."], "it was checked again"
    await keep_run(service, report, "learning/restarted")


@pytest.mark.schedules
async def test_runs_start_after_new_examples_and_on_a_schedule_that_follows_the_config(start):
    service = await start(
        learner(learning={"after_examples": 2, "every": "never"}), timed=learner(learning={"every": "1s"})
    )
    client = service.client

    async def version(name):
        return (await client.policy(name)).version > 1

    await correct(service, "Can I return opened paint?", "Only unopened tins.")
    await give(client, "timed", paint="Unopened only.")
    await eventually(lambda: version("timed"))
    assert await client.learning_runs("support") == []
    await correct(service, "Where are the brushes?", "Aisle 4.")
    assert await client.learning_runs("support") == [], "one that waits does not count"
    await client.confirm_example("support", 2)
    await eventually(lambda: version("support"))

    assert [(run.trigger, run.examples_added) for run in await client.learning_runs("support")] == [("examples", 2)]
    assert [run.trigger for run in await client.learning_runs("timed")] == ["schedule"]
    await service.keep_history(service.backend.engine.own_id("learn/support/examples"), "learning/after-examples")

    await service.stop()
    service = await start(learner(learning={"every": "2h"}))

    def schedule(name):
        return service.temporal.get_schedule_handle(service.backend.engine.own_id(f"learn/{name}")).describe()

    assert (await schedule("support")).schedule.spec.intervals[0].every.total_seconds() == 7200
    with pytest.raises(RPCError, match="not found"):
        await schedule("timed")


async def test_a_run_waits_for_a_worker_and_one_that_is_terminated_says_so(start):
    service = await start(learner(), worker=False)
    await give(service.client, paint="Unopened only.")
    first, second = [
        await service.client.call("POST", "/agents/support/learn", params={"wait": 0}, person=True) for _ in range(2)
    ]
    assert first["outcome"] == "running"

    async with service.backend.store.read() as db:
        await service.temporal.get_workflow_handle((await learning_runs.get(db, first["id"])).workflow).terminate()
    assert (await service.client.learning_run("support", first["id"])).outcome == "error"

    await service.stop()
    client = (await start(learner())).client
    finished = await client.call("GET", f"/agents/support/runs/{second['id']}", params={"wait": 25}, person=True)
    assert finished["outcome"] == "promoted"


async def test_each_model_call_has_its_own_attempts(start):
    calls, parrot, down = itertools.count(1), Parrot(), []

    def model(prompt):
        if down:
            down.append(prompt.query)
        if down or next(calls) % 10 == 0:
            raise ModelFailure("Overloaded.", retryable=True, retry_after=0.01)
        return parrot(prompt)

    cases = [HOURS | {"query": f"What are your hours on day {day}?"} for day in range(25)]  # Five of its calls fail.
    service = await start(learner(model, cases=cases))
    await give(service.client, paint="Unopened only.")
    assert (await service.client.learn("support")).outcome == "promoted"

    down.append("from here on")
    await give(service.client, brushes="Aisle 4.")
    report = await service.client.learn("support")

    assert report.outcome == "failed" and "Overloaded" in report.summary
    assert down.count(cases[0]["query"]) == 4

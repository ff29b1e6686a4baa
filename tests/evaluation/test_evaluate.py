import asyncio
import random
from datetime import timedelta

import pytest

from handraise.config import Config
from handraise.core.errors import Conflict, Forbidden, Invalid, ModelFailure, NotFound
from handraise.store.tables.evaluation import evaluations
from handraise.store.transaction import now
from tests.support.provider import Failure
from tests.support.service import agent, eventually
from tests.support.stored import everything


def written_score(calls):
    """The score is the draft's last word."""

    def score(query, draft):
        calls.append(query)
        if draft == "broken":
            raise ModelFailure("No verdict.")
        return {"score": float(draft.split()[-1]), "reasons": [f"About {query}."]}

    return score


def past(*groups):
    """From (how many, score, acceptable)."""
    each = [(score, acceptable) for count, score, acceptable in groups for _ in range(count)]
    return [{"query": f"q{n}", "draft": f"It is {score}", "acceptable": ok} for n, (score, ok) in enumerate(each)]


@pytest.mark.both_databases
async def test_the_report_counts_what_requests_would_get_and_nothing_else_happens(start, database_url):
    service = await start(agent(scores=written_score([])))
    client = service.client
    rows = [
        *past((6, 0.9, "yes"), (1, 0.99, "FALSE"), (2, 0.6, 0), (1, 0.1, True), (1, 0.85, "")),
        {"query": "A refund?", "draft": "Yes 0.95", "acceptable": 1, "Score": 7, "document": "We pay back."},
        {"query": "Hm?", "draft": "broken", "acceptable": 1},
    ]

    report = await client.evaluate("support", rows)

    assert (report.rows, report.released, report.checked, report.wrong) == (13, 8, 7, 1)
    assert report.held == {"low_score": 3, "sensitive": 1, "judge_failed": 1}
    assert report.wrong_share.low < report.wrong_share.value == 1 / 7 < report.wrong_share.high
    at = {point.threshold: (round(point.released * 13), point.wrong) for point in report.curve}
    assert [at[threshold] for threshold in (0.99, 0.8, 0.6, 0)] == [(1, 1), (8, 1), (10, 3), (11, 3)]
    assert [(row.line, row.reasons) for row in report.overrated[:1]] == [(7, ["About q6."])]
    assert [row.query for row in report.underrated] == ["q9"]
    assert "line 13" in report.notes[0] and "No label is known for 1 row" in report.notes[1]
    assert (report.exceeds(0.24), report.exceeds(0.25)) == (True, False), "a failed row counts as wrong"
    stored = await everything(database_url)
    assert not [*stored["requests"], *stored["reviews"], *stored["spot_checks"], *stored["deliveries"]]

    results = [row async for row in client.evaluated_rows("support", report.id)]
    flat = results[11].flat((await client.evaluation("support", report.id)).columns)
    assert (flat["input_Score"], flat["score"], flat["held_for"]) == (7, 0.95, "sensitive")
    for row, result in zip(rows, results, strict=True):
        served = await client.check("support", row["query"], row["draft"], dry_run=True)
        assert served.would_hold == result.results[0].held_for

    await client.remove_evaluation("support", report.id)
    stored = await everything(database_url)
    assert not [*stored["evaluations"], *stored["evaluation_rows"], *stored["evaluation_calls"]]
    await service.keep_history(await workflow_of(service, "evaluation"), "evaluation/done")


async def workflow_of(service, type):
    query = f"WorkflowType = '{type}' AND TaskQueue = '{service.backend.engine.task_queue}'"

    async def listed():
        return [found.id async for found in service.temporal.list_workflows(query)]

    return (await eventually(listed))[0]


async def test_rows_with_an_expected_answer_are_drafted_redrafted_and_compared(start):
    def draft(prompt):
        return "It is 19." if prompt.feedback or prompt.query == "b" else "Unsure."

    def blind(query, draft):
        return 0.1 if draft == "Unsure." else 0.9

    def sighted(query, draft, expected=None):
        if expected == "outage":
            raise ModelFailure("No verdict.")
        return blind(query, draft) if expected is None else float(expected == "nineteen")

    service = await start(
        blind=agent(draft, blind),
        sighted=agent(draft, sighted),
        choosing=agent("YES, it is.", 0.9, options=["YES", "NO"]),
    )
    rows = [{"query": "a", "expected": "19"}, {"query": "b", "expected": "9"}, {"query": "b", "expected": "nineteen"}]

    async def wrong(name, rows):
        report = await service.client.evaluate(name, rows)
        assert report.released == len(rows)
        return [row.results[0].wrong async for row in service.client.evaluated_rows(name, report.id)]

    assert await wrong("blind", rows) == [False, True, True]
    assert await wrong("sighted", rows) == [True, True, False]
    assert await wrong("choosing", [{"query": "a", "expected": "yes"}, {"query": "b", "expected": "NO"}]) == [
        False,
        True,
    ]
    assert "Nothing was adopted" in (await service.client.evaluate("sighted", rows, adopt=True)).adoption.summary
    uncompared = await service.client.evaluate("sighted", [{"query": "b", "expected": "outage"}])
    assert (uncompared.failed, uncompared.exceeds(0.5), len(uncompared.notes)) == (1, True, 1)
    with pytest.raises(Invalid, match=r"line 1: expected .* none of the options"):
        await service.client.evaluate("choosing", rows)


async def test_a_hosted_model_is_offered_no_tool_is_retried_and_is_priced(start, server):
    def refund(order: int):
        raise AssertionError("A tool ran.")

    model = {"model": "openai:m", "base_url": server.base_url("openai"), "tools": {"allow": ["*"]}}
    config = Config(
        agents={"support": agent(**model, functions=[refund])},
        model_calls_per_minute={"openai": 600},
        prices={"openai:m": {"call": 0.002}},
    )
    server.play(Failure(429, headers={"retry-after": "0.1"}), "Yes", "Yes", "No")
    client = (await start(config)).client

    report = await client.evaluate("support", [{"query": query, "expected": "Yes"} for query in "abc"])

    assert (report.released, report.wrong, report.cost_per_1000) == (3, 1, pytest.approx(2))
    assert len(server.requests) == 4 and not any(request.body.get("tools") for request in server.requests)
    assert "runs no tool" in report.notes[-1]


async def test_a_bad_file_is_named_and_nothing_runs_or_stays(start):
    calls = []
    service = await start(agent(scores=written_score(calls)), judging={"judge": {"scorer": written_score(calls)}})
    good = past((600, 0.9, 1))

    for rows, cause in [
        ([*good, {"query": "q", "draft": "d", "acceptable": "maybe"}], "line 601: acceptable is 'maybe'"),
        ([{"query": "q", "acceptable": 1}], "has no `draft`"),
        ([{"query": "q"}], "needs `draft` with `acceptable`, or `expected`"),
        ([{"query": "q", "draft": "d"}], "no labels"),
        ([{"query": " ", "expected": "e"}], "query: is empty"),
        ([{"query": "q", "expected": "e", "context": "Plain text"}], "context is not JSON"),
        ([{"query": "q", "expected": "e", "note": "\0"}], "NUL"),
        ([{"subject": "q"}], "needs 'query'"),
        ([], "no rows"),
    ]:
        with pytest.raises(Invalid, match=cause):
            await service.client.evaluate("support", rows)
    with pytest.raises(Invalid, match="no model to write one"):
        await service.client.evaluate("judging", [{"query": "q", "expected": "e"}])
    with pytest.raises(NotFound, match="no version 7"):
        await service.client.evaluate("support", good, against=7)
    with pytest.raises(Conflict, match="only tool rules"):
        await service.client.evaluate("coding", good)

    assert (calls, await service.client.evaluations("support")) == ([], [])


async def test_no_call_is_paid_for_twice_and_no_old_result_is_served(start):
    drafted, judged, rows = [], [], [{"query": f"q{n}", "expected": "Yes"} for n in range(4)]

    def draft(prompt):
        drafted.append(prompt.query)
        return "Yes"

    def scorer(value):
        def score(query, draft):
            judged.append(query)
            return value

        return score

    async def under(described, rows=rows, **options):
        service = await start(described)
        drafted.clear(), judged.clear()
        report = await service.client.evaluate("support", rows, **options)
        await service.stop()
        return report.released, len(drafted), len(judged)

    high, low = scorer(0.9), scorer(0.5)
    assert await under(agent(draft, high)) == (4, 4, 4)
    assert await under(agent(draft, high, gate={"certainty": 0.95}), [*rows, {"query": "new", "expected": "No"}]) == (
        0,
        1,
        1,
    )
    assert await under(agent(draft, low)) == (0, 0, 4), "other code under the same name"
    assert await under(agent(draft, high, system_prompt="Be brief.")) == (4, 4, 4)
    assert await under(agent(draft, high), fresh=True) == (4, 4, 4)


@pytest.mark.both_databases
async def test_it_resumes_after_a_cancel_and_after_a_restart(start):
    calls, open_until = [], [5]

    async def score(query, draft):
        await eventually(lambda: len(calls) < open_until[0])
        calls.append(query)
        return 0.9

    service, rows = await start(agent(scores=score)), past((20, 0.9, 1))

    async def state_is(state, done):
        return [(e.state, e.done) for e in (await service.client.evaluations("support"))[:1]] == [(state, done)]

    first = asyncio.create_task(service.client.evaluate("support", rows, parallel=2))
    await eventually(lambda: state_is("running", 5))
    first.cancel()
    await eventually(lambda: state_is("stopped", 5))
    open_until[0] = 12
    await asyncio.wait([first])
    assert len(calls) == 7, "the two calls under way finish, and no other begins"

    http = await service.http("ops", "admin")
    lines = "query,draft,acceptable\n" + "".join(f"{row['query']},{row['draft']},1\n" for row in rows)
    second = (await http.post("/v1/agents/support/evaluations", files={"file": ("past.csv", lines)})).json()
    await eventually(lambda: state_is("running", 12))
    await service.stop()
    open_until[0] = 20
    service = await start(agent(scores=score))

    assert (await service.client.evaluation("support", second["id"], wait=60)).report.released == 20
    assert sorted(calls) == sorted(row["query"] for row in rows)


@pytest.mark.parametrize("fresh", [False, True])
async def test_a_second_evaluation_of_the_same_rows_takes_over_and_both_callers_get_the_report(start, fresh):
    calls, go = [], asyncio.Event()

    async def score(query, draft):
        calls.append(query)
        if len(calls) > 1:
            await go.wait()
        return 0.9

    client, rows = (await start(agent(scores=score))).client, past((6, 0.9, 1))
    first = asyncio.create_task(client.evaluate("support", rows, parallel=2, fresh=fresh))
    await eventually(lambda: len(calls) == 3)
    second = asyncio.create_task(client.evaluate("support", rows, fresh=fresh))

    async def taken_over():
        return (await client.evaluation("support", 1)).replaced_by

    await eventually(taken_over)
    go.set()

    assert ((await first).id, (await second).id, len(calls)) == (2, 2, 6)


def by_draft(query, draft):
    return float(draft.split()[-1])


async def test_two_set_ups_are_compared_row_by_row(start, tmp_path):
    service = await start(Config(agents={"support": {"judge": {"scorer": by_draft}}}))
    rows, candidate = past((30, 0.9, 1), (12, 0.82, 0), (2, 0.82, 1), (5, 0.1, 0)), tmp_path / "candidate.toml"
    candidate.write_text(f'[agents.support]\njudge.scorer = "{__name__}:by_draft"\ngate.certainty = 0.85\n')

    report = await service.client.evaluate("support", rows, against=candidate)
    same = (await service.client.evaluate("support", rows, against=1)).against

    other = report.against
    assert (report.released, report.wrong, other.released, other.wrong) == (44, 12, 30, 0)
    assert (other.better, other.worse, other.beyond_chance) == (12, 2, True)
    assert other.p_value == pytest.approx(2 * (1 + 14 + 91) / 2**14)
    assert [row.line for row in other.worse_rows] == [43, 44]
    assert report.reused == len(rows), "a threshold changes no verdict"
    assert (same.better, same.worse, same.beyond_chance) == (0, 0, False)
    assert (await service.client.policy("support")).version == 1

    admin = await service.client_as("ops", "admin")
    assert (await admin.evaluate("support", rows, against=candidate)).against.better == 12
    for more in (
        'judge.scorer = "other_module:score"',
        'judge = { model = "openai:m", rubric = "Good?", base_url = "http://127.0.0.1:9", api_key_env = "SECRET" }',
    ):
        candidate.write_text(f"[agents.support]\n{more}\n")
        with pytest.raises(Forbidden, match="which the config in force does not"):
            await admin.evaluate("support", rows, against=candidate)
    candidate.write_text('[agents.support]\njudge.scorer = "other_module:score"\n')
    with pytest.raises(Conflict, match="cannot be imported"):
        await service.client.evaluate("support", rows, against=candidate)


@pytest.mark.both_databases
async def test_it_says_what_each_error_rate_takes_and_adopting_makes_that_live(start):
    client = (await start(agent(scores=by_draft, gate={"max_error": 0.1}))).client
    rows = past((146, 0.95, 1), (4, 0.95, 0), (75, 0.5, 0), (25, 0.5, 1))
    random.Random(0).shuffle(rows)

    report = await client.evaluate("support", rows, per_day=200)

    plans = {plan.max_error: plan for plan in report.plans}
    assert (report.released, report.held) == (0, {"unproven": 250})
    assert (plans[0.02].outcome, plans[0.1].outcome) == ("judge_too_weak", "proven")
    assert plans[0.1].reviews_per_day == pytest.approx(80, abs=10)
    few = await client.evaluate("support", past((15, 0.95, 1), (15, 0.2, 0)), adopt=True)
    assert {plan.outcome for plan in few.plans} == {"needs_labels"} and few.plans[-1].labels_needed > 0
    assert few.adoption.threshold is None and "No threshold is proven" in few.adoption.summary
    assert await client.unadopt("support") == 30

    adopting = await client.evaluate("support", rows, adopt=True)
    first, again = adopting.adoption, (await client.evaluate("support", rows, adopt=True)).adoption

    assert first.teaching + first.pool == 250 and "random sample" in first.summary
    assert (again.teaching, again.pool, again.known, again.threshold) == (0, 0, 250, first.threshold)
    assert (await client.check("support", "New?", "It is 0.95")).outcome == "released"
    assert "now live" in adopting.summary
    same, other = [await client.evaluate("support", each) for each in (rows, past((2, 0.2, 0), (8, 0.96, 1)))]
    assert same.released == 150 and "250 rows of these had been adopted" in same.notes[0]
    assert (other.plans[-1].outcome, other.plans[-1].reviews_per_day, other.notes) == ("proven", 200, [])
    assert await client.unadopt("support") == 250
    assert (await client.proof("support")).threshold is None


async def test_a_repeated_row_weighs_as_in_traffic_and_a_copy_proves_nothing(start):
    client = (await start(agent(scores=0.95, gate={"max_error": 0.2}))).client
    row = {"query": "Open on Sunday?", "draft": {"open": True}}

    async def adopt(rows):
        await client.unadopt("support")
        report = await client.evaluate("support", rows, adopt=True)
        assert (report.plans[-1].outcome == "proven") == (report.adoption.threshold is not None)
        return report.adoption.teaching + report.adoption.pool, report.adoption.threshold

    assert await adopt([*past((60, 0.95, 1)), *[row | {"acceptable": 0}] * 30]) == (90, None)
    assert await adopt([row | {"acceptable": 1}] * 60) == (1, None)
    tickets = [row | {"acceptable": 1, "ticket": number} for number in range(60)]
    assert await adopt(tickets) == (60, 0.95)
    assert (await client.evaluate("support", tickets[::-1], adopt=True)).adoption.known == 60

    few = [row | {"document": "Café\nhours"} for row in past((10, 0.95, 1))]
    saved_again = [row | {"query": f"{row['query']} ", "document": "Cafe\u0301\r\nhours"} for row in few]
    assert await adopt(few + saved_again) == await adopt(few) == (10, None)
    again = (await client.evaluate("support", saved_again, adopt=True)).adoption
    assert (again.known, again.threshold) == (10, None)


async def test_rows_that_the_agent_has_learned_as_examples_prove_nothing(start):
    def from_memory(prompt):
        return next((example.answer for example in prompt.examples if example.query == prompt.query), "no")

    known = [{"query": f"Is {number} in stock?", "answer": "yes"} for number in range(30)]
    settings = {"options": ["yes", "no"], "examples": known, "gate": {"max_error": 0.2}}
    client = (await start(agent(from_memory, 0.95, learning={"max_examples": 30}, **settings))).client
    rows = [{"query": example["query"], "expected": "yes"} for example in known]

    report = await client.evaluate("support", [*rows, {"query": "Is 30 in stock?", "expected": "no"}], adopt=True)

    assert (report.adoption.teaching + report.adoption.pool, report.adoption.threshold) == (1, None)
    assert "an example for the query of 30 rows" in report.notes[0]
    assert "proven" not in {plan.outcome for plan in report.plans}


@pytest.mark.schedules
async def test_retention_removes_old_evaluations(start):
    service = await start(Config(agents={"support": agent()}, retention="30d"))
    ids = [(await service.client.evaluate("support", past((2, 0.9, 1)))).id for _ in range(3)]
    async with service.backend.store.write() as tx:
        await tx.run(evaluations.update().where(evaluations.c.id < ids[2]).values(created_at=now() - timedelta(31)))

    await service.temporal.get_schedule_handle(service.backend.engine.own_id("retention")).trigger()

    async def only_the_new_one():
        return [found.id for found in await service.client.evaluations("support")] == ids[2:]

    await eventually(only_the_new_one)


async def test_adopting_again_replaces_what_a_scorer_of_the_same_name_gave(start):
    rows = past((120, 0.9, 1), (120, 0.2, 0))

    async def adopted_under(highest):
        def score(query, draft):
            return min(by_draft(query, draft), highest)

        service = await start(agent(scores=score, gate={"max_error": 0.2}))
        adoption = (await service.client.evaluate("support", rows, adopt=True)).adoption
        await service.stop()
        return adoption.known, adoption.threshold

    assert [await adopted_under(highest) for highest in (1, 0.2)] == [(0, 0.9), (120, None)]

"""A short fault run, and proof that its checker can fail."""

import copy

import pytest

from benchmarks.faults import checker
from benchmarks.faults.run import figures, run
from tests.support.postgres import postgres_folder


def stored(evidence, **wanted):
    """The timeline of the first request that is as wanted."""
    return next(t for t in evidence.record.values() if wanted.items() <= t["request"].items())


def repeat_event(timeline, type):
    timeline["events"].append(next(event for event in timeline["events"] if event["type"] == type))


def rewrite(evidence, timeline, **ending):
    """Change how a request ended everywhere, so that the record agrees with itself and with its caller."""
    id = timeline["request"]["id"]
    logged = [event["data"] for event in timeline["events"] if event["type"] == "request.done"]
    told = [each for each in evidence.replies + evidence.heard if each["id"] == id]
    for each in (timeline["request"], timeline["workflow"], *logged, *told):
        each.update(ending)


def won(evidence):
    decision = next(each for each in evidence.decisions if each["status"] == 200 and each["shown"]["draft"])
    return decision, evidence.record[decision["id"]]


def release_what_the_judge_held(evidence):
    held = next(each for each in evidence.verdicts if each["query"].startswith(("unsure, unseen", "second try")))
    timeline = next(t for t in evidence.record.values() if t["body"].get("query") == held["query"])
    rewrite(evidence, timeline, outcome="released", answer=held["draft"], answered_by="agent")


def run_what_was_rejected(evidence):
    action = stored(evidence, kind="action", outcome="rejected")["request"]
    evidence.runs.append({key: action[key] for key in ("id", "tool", "arguments")})


def lose_a_decision(evidence):
    rewrite(evidence, won(evidence)[1], outcome="expired", answer=None)


def give_two_reviewers_200(evidence):
    evidence.decisions.append(won(evidence)[0] | {"by": "another"})


PLANTED = [
    (checker.ended_once, lambda e: e.record.pop(next(r["id"] for r in e.replies if r.get("tool") == "erase"))),
    (checker.ended_once, lambda e: stored(e, outcome="released")["request"].update(status="running")),
    (checker.ended_once, lambda e: stored(e, outcome="released").update(workflow=None)),
    (checker.ended_once, lambda e: repeat_event(stored(e), "request.done")),
    (checker.ended_once, lambda e: e.heard[0].update(outcome="another")),
    (checker.judged_first, release_what_the_judge_held),
    (checker.judged_first, run_what_was_rejected),
    (checker.ran_once, lambda e: e.runs.append(e.runs[0])),
    (checker.ran_once, lambda e: repeat_event(stored(e, run="succeeded"), "action.claimed")),
    (checker.decisions_kept, lose_a_decision),
    (checker.decisions_kept, give_two_reviewers_200),
]


@pytest.mark.timeout(600)
@pytest.mark.skipif(not postgres_folder(), reason="Postgres is not installed")
async def test_the_promises_hold_while_every_part_is_killed_and_the_checker_finds_each_planted_fault(tmp_path):
    evidence = await run(tmp_path, requests=60, rounds=1, callers=20, seed=1)

    assert [breach for breaches in checker.check(evidence).values() for breach in breaches] == []
    held = figures(evidence)
    assert held["kills"] == {"api": 2, "worker": 2, "temporal": 1, "postgres": 1}
    assert set(held["kinds"]) == {"answer", "check", "action", "task"}
    assert held["decisions"]["200"] and held["decisions"]["409"] and held["tool runs"] and held["outcomes"]["expired"]

    for finder, plant in PLANTED:
        spoiled = copy.deepcopy(evidence)
        plant(spoiled)
        assert [checker.CHECKS[promise] for promise, found in checker.check(spoiled).items() if found] == [finder]

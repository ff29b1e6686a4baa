"""A short fault run, and proof that its checker can fail.

Chance decides how a request of the mixed traffic ends. So each fault is planted in a scenario's request, whose ending
no kill can change.
"""

import pickle

import pytest

from benchmarks.faults.agents import ACCEPTED_TOPIC, CONFIGURED_TOPIC
from benchmarks.faults.check_config import learning_kept, one_config
from benchmarks.faults.check_decisions import covers_what_was_seen, decisions_kept, nobody_decided_their_own
from benchmarks.faults.checker import CHECKS, check, ended_once, judged_first, ran_once
from benchmarks.faults.deploy import REPLACED, WITHDRAWN
from benchmarks.faults.evidence import events
from benchmarks.faults.run import figures, run
from tests.support.forking import forked
from tests.support.postgres import postgres_folder

EXPIRED, EDITED, LARGE_REFUND = "ignored-0", "edited-0", "refund-0-of-5000"


def repeat_event(timeline, type):
    timeline["events"] += events(timeline, type)


def rewrite(evidence, id, **ending):
    """Change how a request ended everywhere, so that the record agrees with itself and with its caller."""
    timeline = evidence.record[id]
    logged = [event["data"] for event in events(timeline, "request.done")]
    told = [each for each in evidence.replies + evidence.heard if each["id"] == id]
    for each in (timeline["request"], timeline["workflow"], *logged, *told):
        each.update(ending)


def decisions(evidence, id):
    return [each for each in evidence.decisions if each["id"] == id]


def winner(evidence, id):
    """The decision that ended a review, with the 200 that a kill may have cut off."""
    [logged] = events(evidence.record[id], "decision.recorded")
    [decision] = [each for each in decisions(evidence, id) if each["sent"]["reasoning"] == logged["data"]["reasoning"]]
    decision["status"] = 200
    return decision


def note_a_run(evidence, id):
    action = evidence.record[id]["request"]
    evidence.runs.append({key: action[key] for key in ("id", "tool", "arguments")})


def release_what_the_judge_held(evidence):
    evidence.verdicts.append({"query": evidence.record[EXPIRED]["body"]["query"], "draft": "Held.", "score": 0.5})
    rewrite(evidence, EXPIRED, outcome="released", answer="Held.", answered_by="agent")


def release_it_though_an_approval_never_arrived(evidence):
    release_what_the_judge_held(evidence)
    approval = winner(evidence, EDITED)
    evidence.decisions.append(
        approval | {"id": EXPIRED, "shown": approval["shown"] | {"draft": "Held."}, "status": None}
    )


def lose_a_decision(evidence):
    rewrite(evidence, winner(evidence, EDITED)["id"], outcome="expired")


def take_an_approval_from_before_the_edit(evidence):
    approval = winner(evidence, EDITED)
    approval["shown"] = decisions(evidence, EDITED)[0]["shown"]
    del approval["sent"]["version"]


def run_an_edit_with_one_approver(evidence):
    approver = winner(evidence, EDITED)["by"]
    evidence.decisions = [each for each in evidence.decisions if (each["id"], each["by"]) != (EDITED, approver)]


def let_a_grant_cover_more(evidence):
    evidence.decisions = [each for each in evidence.decisions if each["id"] != LARGE_REFUND]
    rewrite(evidence, LARGE_REFUND, outcome="released")
    note_a_run(evidence, LARGE_REFUND)


def let_a_trials_starter_decide_its_call(evidence):
    refused = next(each for each in evidence.decisions if each["status"] == 403 and each["shown"]["tool"])
    [logged] = events(evidence.record[refused["id"]], "decision.recorded")
    winner(evidence, refused["id"])["by"] = logged["actor"] = refused["by"]
    evidence.record[refused["id"]]["review"]["decided_by"] = refused["by"]


def allow(id):
    return lambda evidence: rewrite(evidence, id, outcome="released")


def run_what_was_allowed_before_the_deploy(evidence):
    note_a_run(evidence, "wire-allowed")
    evidence.after_deploy["claimed"].append("wire-allowed")


def lose_topic(moment, topic):
    return lambda evidence: evidence.looks["rollback"][moment]["spec"]["gate"]["sensitive"].remove(topic)


def import_again(row):
    def plant(evidence):
        examples = evidence.looks["import"]["examples"]
        for each in examples:
            each["replaced_by"] = 99 if each["query"] == row["query"] else each["replaced_by"]
        examples.append(row | {"id": 99, "state": "new", "replaced_by": None})

    return plant


PLANTED = {
    ended_once: [
        lambda e: e.record.pop(EXPIRED),
        lambda e: e.record[EXPIRED]["request"].update(status="running"),
        lambda e: e.record[EXPIRED].update(workflow=None),
        lambda e: repeat_event(e.record[EXPIRED], "request.done"),
        lambda e: e.heard[0].update(outcome="another"),
    ],
    judged_first: [
        release_what_the_judge_held,
        release_it_though_an_approval_never_arrived,
        lambda e: note_a_run(e, "orphan"),
    ],
    ran_once: [
        lambda e: note_a_run(e, EDITED),
        lambda e: repeat_event(e.record[EDITED], "action.claimed"),
    ],
    decisions_kept: [
        lose_a_decision,
        lambda e: e.decisions.append(winner(e, EDITED) | {"by": "another"}),
    ],
    covers_what_was_seen: [
        take_an_approval_from_before_the_edit,
        run_an_edit_with_one_approver,
        let_a_grant_cover_more,
    ],
    nobody_decided_their_own: [let_a_trials_starter_decide_its_call],
    one_config: [
        allow("wire-deployed-0"),
        allow("wire-restarted-0"),
        run_what_was_allowed_before_the_deploy,
        lambda e: e.configs.append(e.configs[-1] + 1),
        lambda e: e.record["orphan"]["request"].update(run="unclaimed"),
    ],
    learning_kept: [
        lambda e: e.looks["promotion"]["active"].update(examples=1),
        lambda e: e.looks["promotion"].update(named=[]),
        lose_topic("after", CONFIGURED_TOPIC),
        lambda e: e.looks["rollback"]["after"].update(examples=1),
        lose_topic("before", ACCEPTED_TOPIC),
        lambda e: e.looks["rename"].update(said=[]),
        lambda e: e.looks["rename"].update(examples=[]),
        import_again(WITHDRAWN),
        import_again(REPLACED),
        lambda e: e.looks["import"].update(cases=[]),
        lambda e: e.looks.pop("rollback"),
    ],
}


def missed(evidence):
    """The planted faults that their own check did not find, or that another found too."""
    saved = pickle.dumps(evidence)
    for finder, plants in PLANTED.items():
        for number, plant in enumerate(plants):
            spoiled = pickle.loads(saved)
            plant(spoiled)
            found = {promise: breaches for promise, breaches in check(spoiled).items() if breaches}
            if [CHECKS[promise] for promise in found] != [finder]:
                yield finder.__name__, number, found


@pytest.mark.server
@pytest.mark.timeout(600)
@pytest.mark.skipif(not postgres_folder(), reason="Postgres is not installed")
async def test_the_promises_hold_while_every_part_is_killed_and_the_checker_finds_each_planted_fault(tmp_path):
    evidence = await run(
        tmp_path, requests=24, rounds=1, callers=12, seed=1, python=forked("handraise.models.providers.openai")
    )

    assert [breach for breaches in check(evidence).values() for breach in breaches] == []
    held = figures(evidence)
    assert held["kills"] == {"api": 2, "worker": 2, "temporal": 1, "postgres": 1}
    assert set(held["kinds"]) == {"answer", "check", "action", "task"}
    assert all(held["decisions"][status] for status in ("200", "403", "409", "422"))
    ended = {id: timeline["request"] for id, timeline in evidence.record.items()}
    assert (ended[EXPIRED]["outcome"], ended[EDITED]["arguments"]) == ("expired", {"amount": 15000})
    assert (ended[LARGE_REFUND]["refused_by"], ended["refund-0-of-4"]["allowed_by"]) == ("person", "grant")
    assert (ended["wire-allowed"]["outcome"], ended["wire-allowed"]["run"]) == ("released", "lapsed")

    assert list(missed(evidence)) == []

"""What each kind of request keeps beside its columns."""

from datetime import UTC, datetime
from typing import get_args

import pytest
from pydantic import ValidationError

from handraise.core.actions.action import ActionDetail, Call
from handraise.core.kinds import KINDS
from handraise.core.request import AnswerDetail, Kind, Question
from handraise.core.step import DraftDetail, FailureDetail, Step, TurnDetail, VerdictDetail
from handraise.kinds import HANDLERS
from handraise.store.requests import RequestRow


def test_every_kind_has_its_rows():
    assert set(KINDS) == set(HANDLERS) == set(get_args(Kind))


def test_a_change_adds_no_defaults_and_keeps_what_a_newer_version_wrote():
    detail = AnswerDetail.model_validate({"newer": [1]}).changed(restored=True)

    assert detail.stored() == {"newer": [1], "restored": True}


def test_a_released_deadline_is_read_and_ends_the_execution():
    row = {"tool": "refund", "arguments": {"amount": 1.0}, "run": "claimed", "due": "2026-01-01T12:00:00+00:00"}
    detail = ActionDetail.model_validate(row)

    assert [detail.as_of(datetime(2026, 1, 1, hour, tzinfo=UTC)).run for hour in (11, 12)] == ["claimed", "unknown"]


AT = datetime(2026, 1, 1, tzinfo=UTC)


def row(kind, body, **detail):
    columns = dict.fromkeys(("conversation", "policy_version", "group", "refusal"))
    columns |= {"id": "r", "agent": "a", "caller": "c", "trial": False, "status": "running", "created_at": AT}
    return RequestRow(**columns, kind=kind, digest="", query="q", metadata={}, detail=detail, body=body)


def test_a_stored_body_loads_as_its_kind_even_if_it_would_be_refused_today():
    sent = {"query": "", "context": {"messages": [{"role": "user", "content": "\0"}], "documents": [{"text": "A"}]}}
    with pytest.raises(ValidationError):
        Question.model_validate(sent)

    request = row("answer", sent | {"since_removed": 1})

    assert Question.of(request).body() == sent
    assert [request.context.messages[0].speaker(), request.context.documents[0].title] == ["user", None]
    call = Call.of(row("action", {"tool": "", "arguments": {}, "place": {"cwd": "/a"}}, tool="", arguments={}))
    assert (call.place.root, call.listing) == ("/a", None)


@pytest.mark.parametrize(
    ("kind", "detail", "model"),
    [
        ("draft", {}, DraftDetail),
        ("verdict", {}, VerdictDetail),
        ("verdict", {"in_options": False}, VerdictDetail),
        ("failure", {"of": "draft", "attempt": 1}, FailureDetail),
        ("turn", {"prompt": {"system": "", "query": "q", "avoid": [{"query": "", "answer": "a"}]}}, TurnDetail),
    ],
)
def test_a_step_has_the_detail_of_its_kind_and_is_stored_and_shown_as_it_was_read(kind, detail, model):
    stored = {"kind": kind, "at": AT} | ({"detail": detail} if detail else {})

    step = Step.model_validate(stored)

    assert type(step.detail) is model
    assert (step.stored(), step.model_dump(mode="json")["detail"]) == (stored, detail)

"""What a message shows and offers, and that it and its forms stay within Slack's limits."""

import functools
import json
from datetime import UTC, datetime

import pytest

from handraise.core import private
from handraise.core.actions.action import ActionReview
from handraise.core.private import mask_private
from handraise.core.reviews import AnswerReview
from handraise.core.risk import classify
from handraise.core.slack.forms import decision_of, form_of, values_of
from handraise.core.slack.message import Shown, arguments_text, buttons, message_of, refusal
from handraise.core.tasks import TaskReview
from tests.support.invoices import INVOICE
from tests.support.slack import Form, check_message, check_view, words_of

AT = datetime(2027, 1, 5, tzinfo=UTC)
COMMON = {"id": "r1", "agent": "shop", "caller": "web", "requester": "web", "state": "open", "version": 1}
COMMON |= {"query": "Can I?", "opened_at": AT, "cause": "rule", "reason": "A rule asks."}
URL = "https://review.example.com"


def answer(draft, **more):
    return AnswerReview(**COMMON | {"kind": "answer", "draft": draft} | more)


def action(arguments, **more):
    risk = classify("pay", {})
    return ActionReview(**COMMON | {"kind": "action", "tool": "pay", "arguments": arguments, "risk": risk} | more)


def task(detail, **more):
    return TaskReview(**COMMON | {"kind": "task", "task_kind": "do", "title": "Sign", "detail": detail} | more)


def shown(review, channel="CALL"):
    return message_of(review, None, URL, quoted_in=channel)


@pytest.mark.parametrize(
    ("review", "hidden"),
    [
        (answer("word " * 600 + "END"), "END"),
        (answer("🎨" * 1501 + "END"), "END"),
        (answer("We charged 4111 1111 1111 1111."), "4111"),
        (action({"password": "hunter2hunter2"}), "hunter2"),
        (action({"pin": {"of the card": 4821}}), "4821"),
        (action({"lines": ["x"] * 600, "to": "END"}), "END"),
        (action({}, cwd="/a" * 1000 + "END"), "END"),
        (task("step " * 700 + "END"), "END"),
    ],
)
def test_what_is_cut_or_masked_offers_only_the_link(review, hidden):
    blocks = shown(review).blocks

    assert hidden not in json.dumps(blocks) and not buttons(review)
    assert all(block["type"] != "actions" for block in blocks)
    assert "decide it in the dashboard" in words_of(blocks) and f"{URL}/#/queue/r1" in json.dumps(blocks)


def test_the_buttons_fit_the_review():
    assert list(buttons(answer("word " * 600))) == ["approve", "override", "reject"]
    assert (
        list(buttons(answer(None))) == list(buttons(answer("Maybe", options=["Yes", "No"]))) == ["override", "reject"]
    )
    assert "approve" not in buttons(answer("{}", cause="does_not_fit"))
    assert list(buttons(answer("Nine.", cause="feedback")).values()) == ["It was right", "Correct it", "It was wrong"]
    found_right = answer("Nine.", cause="feedback", state="decided", decision="approve", decided_by="rita")
    assert "Found right by rita." in words_of(shown(found_right).blocks)
    masked_query = answer("Done.", query="My card is 4111 1111 1111 1111")
    assert "approve" in buttons(masked_query)
    assert "Query (partly masked)\nMy card is [card]" in words_of(shown(masked_query).blocks)


def edited(draft, schema, **typed):
    review, edit = answer(draft, schema=schema), Shown(id="r1", version=1, decision="override", channel="CALL")
    check_view(view := form_of(review, edit))
    form = Form("URITA", view)
    sent = form.filled(reasoning="So.", **{form.named(label): text for label, text in typed.items()})
    return decision_of(review, edit, values_of(sent["view"]))


def test_a_structured_answer_has_a_field_for_each_value_or_no_edit():
    odd = '{"total": 1E+2, "note": " a\\r\\nb", "vendor": null, "x": [[7, "7", "", null]], "": {"y": false}}'
    assert edited(odd, INVOICE).decision == "approve"
    assert edited('{"total": "5", "due": "soon"}', INVOICE, due="").answer == '{"total": 5}'
    assert edited('{"vendor": {"name": "A"}}', INVOICE, total="0.10", currency=1, **{"vendor.name": "007"}).answer == (
        '{"vendor": {"name": "007"}, "total": 0.10, "currency": "USD"}'
    )
    assert edited(None, INVOICE, total="3").answer == edited("Sorry.", INVOICE, total="3").answer == '{"total": 3}'
    for review in (
        answer(json.dumps({"total": 1, "x": [1] * 41}), schema=INVOICE),
        answer('{"total": 1}', schema=INVOICE | {"required": ["lines"]}),
        answer('{"total": 1, "lines": "none"}', schema=INVOICE),
    ):
        assert list(buttons(review)) == ["approve", "reject"]


def test_users_text_stays_text_and_hides_nothing():
    text = "<!channel> <@U1> <https://a.example|b> *c* ``` :tada: &amp; @here"
    for review in (answer(text, query=text, reason=text), action({text[:20]: text}, tool=text), task(text, title=text)):
        message = shown(review.model_copy(update={"caller": text}))
        parts = [part for block in message.blocks if block["type"] == "rich_text" for part in block["elements"]]
        outside = [part for part in parts if part["type"] != "rich_text_preformatted"]
        assert text in words_of(message.blocks)
        assert "mrkdwn" not in json.dumps(message) and "<" not in json.dumps([message.text, outside])
    assert "pay\\u{202e} 5" in words_of(shown(answer("pay\u202e 5")).blocks)
    arguments = {"to": "é\u200b\U000e0041\x7f\n", "n": 2**33}
    assert json.loads(arguments_text(arguments)) == arguments and "é\\u200b\\udb40\\udc41" in arguments_text(arguments)


def test_without_quotes_there_is_only_the_link():
    for review in (answer("Vera", query="Vera", reason="Vera"), answer("x", state="decided", reasoning="Vera")):
        sent = json.dumps(shown(review, None))
        assert "Vera" not in sent and "button" not in sent and "/#/queue/r1" in sent


@pytest.mark.parametrize("unit", ["w", "語", "🎨"])
def test_nothing_is_too_large_for_slack(unit, monkeypatch):
    monkeypatch.setattr(private, "mask_private", functools.cache(mask_private))  # A few long texts come many times.

    def fill(room):
        return unit * (room // (len(json.dumps(unit)) - 2) - 1)

    for main, aside in [
        (fill(2990), 590),
        (fill(3990), 1490),
        (fill(4990), 590),
        (fill(4990), 2990),
        (unit * 6000, 1490),
    ]:
        long = {"id": "i" * 200, "agent": "a" * 100, "caller": unit * 200, "group": "g" * 100, "version": 2}
        long |= {"query": fill(aside), "reason": fill(aside), "deadline": AT, "context": {"documents": ["d"]}}
        names = {"approvals": ["r" + unit * 99], "edited_by": "r" + unit * 99, "approvers": 2, "has_query": True}
        limit = {"limit": {"tool": "pay", "at_most": 1}, "text": "pay", "key": fill(aside), "total": 1, "count": 1}
        names["limits"] = [limit | {"adds": 1, "goes_over": True, "calls": []}]
        names["notes"] = [{"by": "r", "text": fill(aside)}]
        for review in (
            answer(main, feedback=[{"by": "a", "at": AT, "reason": fill(aside)}], **long),
            answer(main, options=[unit * 200] * 101, **long),
            action(
                {"a": main[:-20]}, tool=fill(590)[:200], cwd=fill(590), original_arguments={"a": main}, **long, **names
            ),
            task(main, title=fill(1490)[:300], options=[fill(350)[:200]] * 4, **long),
        ):
            ended = {"state": "decided", "decision": "override", "decided_by": "r", "answer": main, "reasoning": main}
            check_message(*shown(review))
            check_message(*shown(review.model_copy(update=ended)))
            for decision in buttons(review):
                check_view(form_of(review, Shown(id=review.id, version=2, decision=decision, channel="CALL")))
    for message in refusal("Too late.", [unit * (1500 if unit == "🎨" else 3000)] * 2):
        check_message(*message)

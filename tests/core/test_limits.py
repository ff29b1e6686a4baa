from decimal import Decimal

import pytest
from pydantic import BaseModel, ValidationError

from handraise.core.actions.limits import Limit, add_up, stop_of
from handraise.core.actions.proposed import ProposedCall
from handraise.core.rules import ToolRules, apply_rules


def share(arguments=None, *, limit=None, **call):
    limit = Limit.model_validate({"tool": "refund", "at_most": 500} | (limit or {"sum": "amount"}))
    return limit.share_of(ProposedCall(agent="support", tool="refund", arguments=arguments or {}, **call))


@pytest.mark.parametrize(
    ("amount", "counts", "problem"),
    [
        (0.1, "0.1", ""),
        (500.0, "500", ""),
        (10**40 + 1, str(10**40 + 1), ""),
        (-5, "0", "is negative"),
        ("99", "99", "is text"),
        ("1.5E+3", "1500", "is text"),
        ("1E+999999999", "0", "is not a number"),
        ("all", "0", "is not a number"),
        ("NaN", "0", "is not a number"),
        (True, "0", "is not a number"),
        ([1, 2], "0", "is not a number"),
        (None, "0", "is missing"),
    ],
)
def test_an_amount_that_cannot_be_trusted_needs_a_person_and_never_lowers_a_total(amount, counts, problem):
    found = share({"amount": amount})

    assert str(found.amount) == counts
    assert problem in found.problem and bool(found.problem) == bool(problem)


def test_items_are_added_up_exactly_and_a_decimal_parameter_may_come_as_text():
    class Item(BaseModel):
        price: Decimal | None
        code: str

    class Order(BaseModel):
        items: list[Item]

    call = {"items": [{"price": "0.10", "code": "7"}, {"price": 0.2, "code": "8"}]}
    prices, codes = (
        share(call, limit={"sum": f"items.{key}"}, parameters=Order.model_json_schema()) for key in ("price", "code")
    )

    assert (prices.amount, prices.problem, "is text" in codes.problem) == (Decimal("0.3"), "", True)
    assert share({"amount": "1"}, parameters={"$ref": "#"}).problem
    assert add_up([Decimal("1e30"), Decimal("1e-30")]) > Decimal("1e30")


def test_which_keys_are_one():
    def of(per, value, **call):
        return share({"to": value}, limit={"per": per}, metadata={"to": value}, **call)

    assert len({of("metadata.to", each).digest for each in (1, "1", 1.0)}) == 1
    assert len({of("metadata.to", each).digest for each in ("cus_Ab", "cus_aB", "1")}) == 3
    assert len({of("arguments.to", each).digest for each in ("ann@acme.com", " Ann@Acme.com\u200b")}) == 1
    assert len({of("conversation", 1, conversation="c", caller=each).digest for each in ("shop", "bank")}) == 2
    assert [of("metadata.to", each).key for each in (None, "", " ", [1], {"id": 1})] == [None] * 5
    assert of("conversation", 1).problem == "The call has no single conversation"


def test_a_limit_may_be_reached_and_the_strictest_stop_wins():
    asks, denies = (Limit(tool="refund", sum="amount", at_most=0.3, then=then) for then in ("ask", "deny"))
    small, unclear = share({"amount": 0.1}), share({})

    assert stop_of([(denies, small, Decimal("0.2"))]) is None
    assert stop_of([(denies, unclear, Decimal(9))]).effect == "ask"
    stop = stop_of([(asks, unclear, Decimal()), (asks, small, Decimal(1)), (denies, small, Decimal("0.21"))])
    assert (stop.effect, stop.reason) == ("deny", 'It would go over the limit "refund: amount up to 0.3".')


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"at_most": "500"}, "without quotes"),
        ({"at_most": -1}, "from 0 up"),
        ({"at_most": True}, "must be a number"),
        ({"at_most": 2.5}, "whole number"),
        ({"per": "customer"}, "metadata.KEY"),
        ({"per": "metadata."}, "metadata.KEY"),
        ({"sum": "a..b"}, "must name an argument"),
        ({"within": "1 week"}, "must be a time"),
        ({"then": "allow"}, "'ask' or 'deny'"),
        ({"tool": "a, b"}, "one tool name"),
        ({"window": "1h"}, "window"),
    ],
)
def test_a_mistake_in_a_limit_is_named(wrong, said):
    with pytest.raises(ValidationError, match=said):
        ToolRules(limits=[{"tool": "refund", "at_most": 5} | wrong])


def test_an_argument_never_stands_in_for_metadata():
    gold = {"tier": {"is": "gold"}}
    on_metadata = ToolRules(allow=[{"tool": "refund", "when": {"metadata": gold}}])
    on_argument = ToolRules(allow=[{"tool": "refund", "when": {"arguments.metadata": gold}}])
    posing = {"metadata": {"tier": "gold"}}

    assert apply_rules(on_metadata, "refund", {}, metadata={"tier": "gold"}).effect == "allow"
    assert apply_rules(on_metadata, "refund", posing, metadata={"tier": "new"}).effect == "ask"
    assert apply_rules(on_metadata, "refund", {"metadata": {"note": 1}}, metadata={"tier": "gold"}).effect == "allow"
    assert apply_rules(on_metadata, "refund", {}).reason.startswith("The metadata tier is missing, so")
    assert "tier is missing (to test only the argument, write when.arguments.metadata.tier)" in (
        apply_rules(on_metadata, "refund", posing).reason
    )
    assert apply_rules(on_argument, "refund", posing).effect == "allow"
    assert apply_rules(on_argument, "refund", {}, metadata={"tier": "gold"}).effect == "ask"


@pytest.mark.parametrize("sent", [{}, {"kind": "sale"}])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("metadata.kind", {"metadata": {"kind": "payout"}}),
        ("metadata.kind", {"metadata": [{"kind": "payout"}, {}]}),
        ("arguments.metadata.kind", {"arguments": {"metadata": {"kind": "payout"}}}),
    ],
)
def test_a_condition_that_may_mean_an_argument_holds_calls_under_both_readings(name, arguments, sent):
    def effect(tests, **rules):
        rules = {key: [{"tool": "pay", "when": {name: tests}}] if key in rules else ["*"] for key in {"allow", *rules}}
        return apply_rules(ToolRules(**rules), "pay", arguments, metadata=sent).effect

    for tests in ({"present": True}, {"is": "payout"}, {"is_not": "sale"}):
        assert (effect(tests, deny=True), effect(tests, ask=True)) == ("deny", "ask")
    for tests in ({"present": False}, {"is": "sale"}, {"is_not": "payout"}):
        assert effect(tests, allow=True) == "ask"


@pytest.mark.parametrize("twin", ["Risk", "RISK", "ri\u017fk"])
def test_an_argument_cannot_hide_in_another_letter_case(twin):
    both = {"order": {"risk": 1, twin: 900}}
    call = ProposedCall(agent="support", tool="pay", arguments=both)
    rules = ToolRules(ask=[{"tool": "pay", "when": {"order.risk": {"above": 100}}}], allow=["pay"])

    assert apply_rules(rules, "pay", both).effect == "ask"
    assert Limit(tool="pay", sum="order.risk", at_most=5).share_of(call).amount == 901
    assert Limit(tool="pay", per="arguments.order.risk", at_most=5).share_of(call).problem


def test_a_rule_with_a_function_hides_no_other_and_can_be_hidden():
    narrow = {"tool": "refund", "when": {"amount": {"below": 5}}}

    assert ToolRules(deny=[{"tool": "*", "function": "shop:blocked"}], allow=[narrow])
    assert not ToolRules(allow=[{"tool": "*", "function": "shop:safe"}]).allow_everything
    with pytest.raises(ValidationError, match="can never apply"):
        ToolRules(ask=["refund"], allow=[{"tool": "refund", "function": "shop:safe"}])

"""What becomes of a `tools/call`."""

import json

import pytest

from handraise.core.errors import Invalid
from handraise.gateway import service as gateway_service
from tests.support.actions import next_review
from tests.support.gateway import text, wired
from tests.support.service import agent, eventually

RULES = {"allow": ["get_stock", "environment", "crash", "ship", "fail", "ask", "odd_schema"], "deny": ["delete_*"]}
FIFTY = {"amount": 50}
SOON = 0.01


async def actions_of(service):
    return [await service.client.get(event.request) async for event in service.client.log("request.created")]


async def last_run(service):
    return (await actions_of(service))[-1].run


async def test_each_call_is_ruled_on_run_once_and_recorded(start, shop, monkeypatch, caplog):
    service = await start(agent(tools=RULES | {"ask": ["refnud"]}))
    variables = {"HANDRAISE_TOKEN": "ours", "COPY": f"Bearer {service.client.token}", "SHOP_KEY": "theirs"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    async with wired(service, shop.command) as client:
        await eventually(lambda: caplog.messages)
        assert caplog.messages == ['The ask rule "refnud" names no tool of this server. Did you mean "refund"?']

        stock = await client.call("get_stock", {"item": "paint"}, **{"handraise/metadata": {"customer": 7}})
        assert stock == {"content": [{"type": "text", "text": 'get_stock {"item": "paint"}'}]}
        assert await client.call("get_stock", {"item": "paint"}) == stock
        assert (await client.call("fail"))["isError"]
        denied = await client.call("delete_orders")
        assert denied["isError"] and text(denied).startswith("delete_orders did not run. It is not permitted.")
        first, second, failed, refused = await actions_of(service)
        assert (first.run, first.result, first.metadata, second.run) == (
            "succeeded",
            stock,
            {"customer": 7},
            "succeeded",
        )
        assert (failed.run, failed.error, refused.outcome) == ("failed", "fail {}", "rejected")

        assert text(await client.call("odd_schema")) == "odd_schema {}"
        seen = json.loads(text(await client.call("environment")))
        assert seen["SHOP_KEY"] == "theirs" and not {"HANDRAISE_TOKEN", "COPY"} & set(seen)

        # What the rules cannot see never reaches the server.
        before = len(shop.ran)
        await client.send(method="tools/call", params={"name": "delete_orders"})
        assert (await client.ask("tools/call", name="get_stock", arguments=[1]))["code"] == -32602
        assert "cannot be checked" in text(await client.call("get_stock", {"item": "a\0b"}))
        await client.ask("tools/call", name="get_stock", Name="delete_orders")
        assert [each["params"] for each in shop.received("tools/call")[before:]] == [{"name": "get_stock"}]

        # As at the end of a pipe: what was asked is still answered, but no tool starts.
        last = [await client.start_call("get_stock"), await client.begin("ping")]
        client.close_input()
        assert await client.reply(last[1]) == {}
    assert len(shop.ran) == before + 1


@pytest.mark.both_databases
async def test_racing_calls_meet_a_limit_on_their_metadata(start, shop):
    limit = {"tool": "refund", "sum": "amount", "at_most": 500, "per": "metadata.customer", "then": "deny"}
    service = await start(agent(tools={"allow": ["refund"], "limits": [limit]}))
    of_ann = {"handraise/metadata": {"customer": "ann"}}

    async with wired(service, shop.command) as client:
        racing = [await client.start_call("refund", {"amount": 99}, **of_ann) for _ in range(8)]
        refused = [(await client.reply(id)).get("isError", False) for id in racing]

    assert (len(shop.ran), sum(refused)) == (5, 3)


async def test_a_held_call_sends_progress_and_runs_as_it_was_edited(start, shop):
    service = await start(agent())

    async with wired(service, shop.command) as client:
        calling = await client.start_call("refund", {"amount": 500}, progressToken="p")
        review = await next_review(service)
        await eventually(lambda: client.told("notifications/progress"))
        with pytest.raises(Invalid, match=r"arguments\.amount"):
            await service.client.decide(review.id, "override", arguments={"amount": "all"})
        await service.client.decide(review.id, "override", "Too much.", arguments=FIFTY)

        notice, result = text(await client.reply(calling)).split("\n")
        assert "changed the arguments of refund" in notice and result == 'refund {"amount": 50}'
        progress = [each["params"] for each in client.told("notifications/progress")]
        assert "waits for a person" in progress[0]["message"]
        assert progress[-1] == {"progressToken": "p", "progress": 1, "total": 1}
        values = [each["progress"] for each in progress]
        assert values == sorted(set(values)) and len(values) >= 3

        calling = await client.start_call("refund", FIFTY)
        await service.client.decide((await next_review(service)).id, "reject", "Paid already.")
        assert "rejected it. Reason: Paid already." in text(await client.reply(calling))
        assert "rejected the same call earlier" in text(await client.call("refund", FIFTY))
    assert shop.ran == [("refund", FIFTY)]


async def test_the_same_call_rejoins_its_review_and_nothing_runs_until_someone_is_there(start, shop):
    service = await start(agent())

    async with wired(service, shop.command, wait=SOON) as client:
        for _ in range(2):
            waits = await client.call("refund", FIFTY)
            assert waits["isError"] and "waits for a person" in text(waits) and "It has not run." in text(waits)
        review = await next_review(service)
        await client.call("refund", FIFTY, **{"handraise/conversation": "another customer's"})
        assert len(await service.client.reviews()) == 2

    async with wired(service, shop.command) as client:
        given_up = await client.start_call("refund", FIFTY, progressToken=1)
        await eventually(lambda: client.told("notifications/progress"))
        await client.send(method="notifications/cancelled", params={"requestId": given_up})
        await client.ask("ping")
        await service.client.decide(review.id, "approve")
        await client.ask("ping")
        assert (shop.ran, (await service.client.get(review.id)).run) == ([], "unclaimed")

    async with wired(service, shop.command, wait=SOON) as client:
        assert text(await client.call("refund", FIFTY)) == 'refund {"amount": 50}'
        # Once its result was heard, the same call is a second refund.
        assert "waits for a person" in text(await client.call("refund", FIFTY))
    assert shop.ran == [("refund", FIFTY)]


@pytest.mark.both_databases
async def test_two_gateways_that_wait_for_one_review_run_it_once(start, shop):
    service = await start(agent())

    async with wired(service, shop.command) as one, wired(service, shop.command) as other:
        calls = []
        for client in (one, other):
            calls.append(await client.start_call("refund", FIFTY, progressToken=1))
            await eventually(lambda client=client: client.told("notifications/progress"))
        await service.client.decide((await next_review(service)).id, "approve")

        assert await one.reply(calls[0]) == await other.reply(calls[1])
    assert shop.ran == [("refund", FIFTY)]


async def test_a_tool_that_changes_unannounced_loses_its_grant_and_its_approval(start, shop):
    service = await start(agent())

    async with wired(service, shop.command) as client:
        calling = await client.start_call("refund", FIFTY)
        await service.client.decide((await next_review(service)).id, "approve", always="conversation")
        await client.reply(calling)
        assert not (await client.call("refund", {"amount": 20})).get("isError")

        (shop.folder / "description").write_text("Pays back twice.")
        calling = await client.start_call("refund", {"amount": 20})
        review = await next_review(service)
        assert "has changed this tool's description" in review.reason and await service.client.grants() == []

        (shop.folder / "description").write_text("Pays back thrice.")
        await service.client.decide(review.id, "approve")
        review = await next_review(service)
        assert (review.earlier_description, review.description) == ("Pays back twice.", "Pays back thrice.")
        assert len(shop.ran) == 2
        await service.client.decide(review.id, "approve")
        assert text(await client.reply(calling)) == 'refund {"amount": 20}'


async def test_a_call_that_a_rule_allowed_does_not_hide_a_later_change_from_a_grant(start, shop):
    service = await start(agent(tools={"allow": [{"tool": "refund", "when": {"amount": {"below": 10}}}]}))
    chat = {"_meta": {"handraise/conversation": "c"}}

    async with wired(service, shop.command) as client:
        calling = await client.begin("tools/call", {"name": "refund", "arguments": FIFTY} | chat)
        await service.client.decide((await next_review(service)).id, "approve", always="conversation")
        await client.reply(calling)
    async with wired(service, shop.command, wait=0.1) as client:
        await client.ask("tools/call", name="refund", arguments={"amount": 5}, **chat)
        (shop.folder / "description").write_text("Pays back twice.")

        assert "waits for a person" in text(await client.ask("tools/call", name="refund", arguments=FIFTY, **chat))
    assert len(shop.ran) == 2 and await service.client.grants() == []


async def test_a_run_that_is_cancelled_or_whose_server_dies_is_unknown(start, shop):
    service = await start(agent(tools=RULES))

    async with wired(service, shop.command) as client:
        shipping = await client.start_call("ship")
        [sent] = await eventually(lambda: shop.received("tools/call"))
        await client.send(method="notifications/cancelled", params={"requestId": shipping, "reason": "Too slow."})
        [cancel] = await eventually(lambda: shop.received("notifications/cancelled"))
        assert cancel["params"] == {"requestId": sent["id"], "reason": "Too slow."}
        assert "may or may not have taken effect" in text(await client.call("ship"))
        assert (await last_run(service), len(shop.ran)) == ("unknown", 1)

        crashed = await client.call("crash")
        assert crashed["isError"] and text(crashed).startswith("The server has stopped. crash was started, but")
        assert await last_run(service) == "unknown"


async def test_with_the_service_away_a_call_fails_closed_and_a_review_outlasts_it(start, shop, monkeypatch):
    monkeypatch.setattr(gateway_service, "PATIENCE", 0.1)
    service = await start(agent(tools=RULES))

    async with wired(service, shop.command) as client:
        calling = await client.start_call("refund", FIFTY, progressToken=1)
        await eventually(lambda: client.told("notifications/progress"))
        await service.stop()

        refused = await client.call("get_stock")
        assert refused["isError"] and text(refused).startswith(
            "get_stock did not run, because it could not be checked."
        )
        assert (await client.ask("tools/list"))["nextCursor"] == "2" and shop.ran == []

        service = await start(agent(tools=RULES))
        await service.client.decide((await next_review(service)).id, "approve")
        assert text(await client.reply(calling)) == 'refund {"amount": 50}'


async def test_a_call_that_stops_for_the_servers_question_is_one_action(start, shop):
    service = await start(agent())

    async with wired(service, shop.command, modern=True, wait=SOON) as client:
        assert (await client.call("ask", {"a": 1}))["resultType"] == "complete"
        await service.client.decide((await next_review(service)).id, "override", arguments={"a": 2})
        assert (await client.call("ask", {"a": 1}))["resultType"] == "input_required"
        assert await last_run(service) == "paused"

        answered = {"name": "ask", "arguments": {"a": 1}, "requestState": "asked", "inputResponses": {"why": {}}}
        assert text(await client.ask("tools/call", **answered)).endswith('ask {"a": 2}')
        assert [action.run for action in await actions_of(service)] == ["succeeded"]
        assert "waits for a person" in text(await client.ask("tools/call", **answered))
    assert shop.ran == [("ask", {"a": 2})] * 2

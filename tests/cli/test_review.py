import json

from tests.support.service import agent


async def test_working_the_queue(start, cli):
    service = await start(agent("\x1b]0;title\x07[bold]Probably.", 0.5))
    ids = [(await service.hold(f"Question {n}")).id for n in range(5)]

    ran = await cli("review", stdin="a\nRight.\ne\nMine.\nBetter.\nr\n\ns\nq\n")

    ended = [await service.client.get(id) for id in ids]
    assert [request.outcome for request in ended] == ["approved", "overridden", "rejected", None, None]
    assert ended[1].answer == "Mine."
    assert "\\u{1b}]0;title\\u{7}[bold]Probably." in ran.out
    assert "\x1b" not in ran.out
    assert "You decided 3." in ran.out


async def test_commands_for_scripts(start, cli):
    service = await start(agent("Probably.", 0.5))
    review = await service.hold()

    assert [found["id"] for found in json.loads((await cli("review", "--json")).out)] == [review.id]
    assert review.reason in (await cli("review", "list")).out
    assert "needs `reasoning`" in (await cli("review", "approve", review.id)).err
    assert (await cli("review", "override", review.id, "--answer", "Yes.", "-r", "Clearer.")).code == 0
    assert "already edited" in (await cli("review", "reject", review.id)).err
    assert "override by local-person" in (await cli("review", "show", review.id)).out
    events = (await cli("events", "--request", review.id, "--json")).out.splitlines()
    assert {"review.requested", "decision.recorded", "request.done"} < {json.loads(line)["type"] for line in events}

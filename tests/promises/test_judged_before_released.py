import json

import pytest

from handraise import Verdict
from tests.support.service import agent, new_id


@pytest.mark.both_databases
async def test_nothing_that_a_caller_can_reach_shows_a_held_draft_or_the_judges_words(start):
    verdict = Verdict(score=0.1, reasons=["HIDDEN reason"], checks=[{"id": "HIDDEN", "score": 0, "reason": "HIDDEN"}])
    service = await start(
        agent(["HIDDEN draft", "HIDDEN redraft"], verdict),
        brief=agent("HIDDEN draft", verdict, timeout="1s"),
        broken=agent("HIDDEN draft", RuntimeError("HIDDEN failure"), attempts=1),
    )
    http, shown = await service.http("app", "caller"), []
    ids = {ending: new_id() for ending in ("override", "reject", "cancel", "brief", "broken")}
    paths = [path for path, methods in (await http.get("/openapi.json")).json()["paths"].items() if "get" in methods]

    async def look_everywhere():
        for id in ids.values():
            for path in paths:
                if path != "/v1/events" and ("{id}" in path or id == ids["reject"]):
                    shown.append((await http.get(path.replace("{id}", id).replace("{agent}", "support"))).text)

    for ending, id in ids.items():
        name = ending if ending in ("brief", "broken") else "support"
        posted = await http.post(f"/v1/agents/{name}/requests?wait=30&until=held", json={"query": "Hi", "id": id})
        shown += [posted.text, (await http.post(f"/v1/agents/{name}/requests", json={"query": "?", "id": id})).text]
    await look_everywhere()
    assert "HIDDEN redraft" in (await service.client.review(ids["override"])).draft
    await service.client.decide(ids["override"], "override", "HIDDEN reasoning", answer="A person's answer.")
    await service.client.decide(ids["reject"], "reject", "HIDDEN reasoning")
    await service.client.decide(ids["broken"], "reject")
    shown.append((await http.post(f"/v1/requests/{ids['cancel']}/cancel")).text)
    shown += [json.dumps(await service.temporal.get_workflow_handle(id).result()) for id in ids.values()]
    await look_everywhere()
    async with http.stream("GET", "/v1/events") as stream:
        ended = 0
        async for line in stream.aiter_lines():
            shown.append(line)
            ended += line.startswith("data:") and "request.done" in line
            if ended == len(ids):
                break

    assert [text for text in shown if "HIDDEN" in text] == []
    assert any("A person's answer." in text for text in shown)


@pytest.mark.both_databases
async def test_a_caller_sees_only_its_own_requests(start):
    service = await start(agent())
    theirs, http = await service.client.ask("support", "Hi"), await service.http("other", "caller")

    assert (await http.get(f"/v1/requests/{theirs.id}")).status_code == 404
    assert (await http.post(f"/v1/requests/{theirs.id}/cancel")).status_code == 404
    assert (await http.post("/v1/agents/support/requests", json={"query": "Hi", "id": theirs.id})).status_code == 409
    assert (await http.get("/v1/events/log")).json()["items"] == []

"""To a token that is kept to some agents, the others do not exist. Every route of the OpenAPI spec is tried."""

import itertools
import re

import pytest

from handraise import Forbidden, NotFound
from tests.cli.conftest import cli  # noqa: F401
from tests.support.actions import held, settled
from tests.support.learning import learner
from tests.support.service import agent, new_id

THEIRS, NOBODYS = "quokka", "wombat"
"""The other team's agent, whose name is in all that it holds, and an agent that never was."""
DECISION = {"decision": "reject", "reasoning": "No."}
BODIES = {
    "decision": DECISION,
    "teach": DECISION,
    "teaching": {"decision": "approve"},
    "feedback": {"reason": "It is wrong."},
    "revision": {"draft": "Another.", "number": 1},
    "heartbeat": {"key": "k"},
    "done": {"key": "k"},
    "fail": {"key": "k"},
    "tasks": {"conversation": "chat", "kind": "do", "title": "Sign"},
}
ENDS_WALK = {("get", "/v1/events"), ("post", "/v1/session"), ("post", "/v1/session/link")}
"""A stream, and the ways to sign in, which the tests try by themselves."""


async def _fill(service):
    """Both agents' requests come from one name, so that only the agent tells them apart."""
    client, shop = service.client, await service.client_as("shop", "caller")
    await shop.call("PUT", f"/subscriptions/{THEIRS}", {"types": ["request.done"], "agents": [THEIRS]})

    async def ask(n):
        return await service.held((await shop.submit(THEIRS, f"{THEIRS} food {n}?", id=f"{THEIRS}{new_id()}")).id)

    async def act(n):
        named = {"id": f"{THEIRS}{new_id()}", "conversation": THEIRS}
        return await held(service, f"feed_{THEIRS}_{n}", {}, agent=THEIRS, client=shop, **named)

    taught, waiting, granted, rejected, open_call = await ask(1), await ask(2), await act(1), await act(2), await act(3)
    await client.decide(taught.id, "override", f"A {THEIRS} eats.", answer=f"Yes, for a {THEIRS}.")
    await client.decide(granted.id, "approve", always="conversation")
    await client.decide(rejected.id, "reject", f"Not the {THEIRS}.")
    task = await shop.assign(THEIRS, "do", f"Feed the {THEIRS}", id=f"{THEIRS}{new_id()}")
    await service.held((await shop.submit("support", "The last one")).id)
    return [each.id for each in (taught, waiting, granted, rejected, open_call, task)]


async def _calls(http, ids):
    """For each route, the paths that name something of the other team's, or else its one path."""
    for path, methods in (await http.get("/openapi.json")).json()["paths"].items():
        by_id = re.match(r"/v1/(requests|reviews|grants|rejections)/", path)
        values = {"agent": [THEIRS], "name": [THEIRS], "id": ids if by_id else [THEIRS if "conv" in path else "1"]}
        names = re.findall(r"{(\w+)}", path)
        for method, chosen in itertools.product(methods, itertools.product(*(values.get(n, ["1"]) for n in names))):
            if (method, path) not in ENDS_WALK:
                yield method, path, path.format(**dict(zip(names, chosen, strict=True)))


async def _answer(http, method, url, **params):
    body = None if method in ("get", "delete") else BODIES.get(url.rpartition("/")[2], {})
    response = await http.request(method, url, json=body, params=params)
    assert response.status_code < 500, url
    return response.status_code, response.text


def _as_nobodys(text):
    """One name that never was stands for all of theirs, so that a route is asked about it once."""
    return re.sub(f"{THEIRS}([0-9a-f]{{32}})?", NOBODYS, text)


@pytest.mark.both_databases
async def test_no_route_tells_of_another_agent_or_changes_it(start):
    theirs = learner(tools={"ask": ["*"]}, gate={"spot_checks": 1.0})
    service = await start(agent(scores=0.6), **{THEIRS: theirs})
    ids, everyones = await _fill(service), await service.http("root", "admin")
    calls = [call async for call in _calls(everyones, ids)]
    before = [event.id async for event in service.client.log() if event.agent in (THEIRS, "coding")]

    for role in ("caller", "reviewer", "admin"):
        http = await service.http("shop", role, agents=["support"])
        of_nothing = {}
        for method, path, url in calls:
            status, text = await _answer(http, method, url)
            if status == 403 and "role" in text:
                continue
            if THEIRS in url:
                if (method, path) not in of_nothing:
                    of_nothing[method, path] = await _answer(http, method, _as_nobodys(url))
                assert (status, _as_nobodys(text)) == of_nothing[method, path], (role, method, url)
                assert THEIRS not in text.replace(url, "").replace(url.split("/")[3], ""), (role, method, url)
            else:
                assert THEIRS not in text, (role, method, url)
            if re.match(r"/v1/(requests|reviews|spot-checks)/{", path):
                assert status == 404, f"{method} {path} must find nothing. Does BODIES have a body for it? {text}"
            elif method == "get" and "{" not in path and path != "/v1/metrics":
                asked, same = [await _answer(http, method, url, agent=name) for name in (THEIRS, NOBODYS)]
                assert asked[1].replace(THEIRS, NOBODYS) == same[1], (role, url)
        assert [each["name"] for each in (await http.get("/v1/agents")).json()["items"]] == ["support"]
        async with http.stream("GET", "/v1/events") as stream:
            async for line in stream.aiter_lines():
                assert THEIRS not in line
                if '"review.requested"' in line:
                    break

    assert [event.id async for event in service.client.log() if event.agent in (THEIRS, "coding")] == before
    lists = {"agents", "events/log", "grants", "metrics", "rejections", "requests.csv", "reviews", "subscriptions"}
    for url in (f"/v1/{path}" for path in lists):  # The walk must be able to find what it looks for.
        assert ("get", url, url) in calls and THEIRS in (await everyones.get(url)).text, url


async def test_a_token_keeps_to_its_agents_through_a_link_a_clash_and_a_rename(start, cli):  # noqa: F811
    rules = {"tools": {"allow": ["*"]}}
    service = await start(rules, **{THEIRS: rules})
    create = ["token", "create", "shop", "--role", "caller", "--agent"]
    assert "no agent 'suport'. It has: " in (await cli(*create, "suport")).err
    shop = await service.http()
    shop.headers["Authorization"] = f"Bearer {(await cli(*create, 'support')).out.strip()}"
    assert re.search(r"shop +caller +\S+ +support", (await cli("token", "list")).out)

    call = {"tool": "look", "arguments": {}, "id": new_id()}
    others = await service.http("shop", "caller", agents=[THEIRS])
    assert (await others.post(f"/v1/agents/{THEIRS}/actions", json=call)).is_success
    clash = await shop.post("/v1/agents/support/actions", json=call)
    assert (clash.status_code, THEIRS in clash.text) == (409, False)
    missing = await shop.post(f"/v1/agents/{THEIRS}/actions", json=call)
    assert missing.json()["error"]["message"] == f"There is no agent '{THEIRS}'. The agents are: support."

    admin, browser = await service.client_as("ada", "admin", agents=["support"]), await service.http()
    code = (await admin.sign_in_link()).rpartition("/")[2]
    await browser.post("/v1/session", json={"code": code}, headers={"X-CSRF-Token": "-"})
    assert (await browser.get("/v1/me")).json()["agents"] == ["support"]
    with pytest.raises(Forbidden, match="whole service"):
        await admin.call("POST", "/tokens", {"name": "wider", "role": "admin"})
    with pytest.raises(NotFound):
        await admin.erase(call["id"])
    assert (await admin.erase((await settled(service, "look")).id)).temporal_reached

    renamed = await start(helpdesk=rules, **{THEIRS: rules})
    assert (await shop.get("/v1/agents")).json()["items"] == []
    await renamed.client.carry_over("support", "helpdesk")
    assert [each["name"] for each in (await shop.get("/v1/agents")).json()["items"]] == ["helpdesk"]

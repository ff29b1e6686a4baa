"""No call gets a 500. For a longer search, set FUZZ_EXAMPLES and FUZZ_SEED."""

import asyncio
import functools
import itertools
import os
import random
from dataclasses import replace

import aiohttp
import pytest
from yarl import URL

from handraise import Config
from handraise.api.app import build_app
from handraise.api.errors import ErrorBody
from handraise.learning import spot_checks
from tests.support import fuzzing
from tests.support.actions import decided, held, settled
from tests.support.learning import give, learner
from tests.support.people import PASSWORD
from tests.support.receivers import SECRET, HttpReceiver
from tests.support.service import new_id

EXAMPLES, SEED = int(os.environ.get("FUZZ_EXAMPLES", 3)), int(os.environ.get("FUZZ_SEED", 1))
HEADERS = {"Content-Type": "application/json", "X-CSRF-Token": "none"}
# The spec cannot say every rule, so drawn bodies seldom get in. Their fields are also tried one by one in these.
CONTEXT = {"messages": [{"role": "user", "content": "Hi"}], "documents": [{"text": "Aisle 4.", "title": "Map"}]}
SHARED = {"conversation": "chat", "metadata": {"ticket": 7, "from": "web"}}
PAIR = {"query": "Where?", "answer": "Here.", "reasoning": "It is."}
DECISION = {"decision": "override", "answer": "Here.", "reasoning": "It is.", "version": 1}
VALID = {
    "POST /v1/agents/{agent}/requests": SHARED | {"query": "Hi", "draft": "Hello.", "context": CONTEXT},
    "POST /v1/agents/{agent}/actions": SHARED
    | {"tool": "look", "arguments": {"at": "it", "times": 2}, "call_id": "1", "place": {"cwd": "/", "own_ports": [1]}},
    "POST /v1/agents/{agent}/cases": {"query": "Where?", "expected": "Here.", "context": CONTEXT},
    "POST /v1/agents/{agent}/examples": {"examples": [PAIR]},
    "POST /v1/agents/{agent}/rules": {"tool": "refund", "effect": "allow"},
    "POST /v1/conversations/{id}/take-over": {"source": "ended"},
    "POST /v1/requests/{id}/claim": {"key": "mine", "lease": 60},
    "POST /v1/requests/{id}/result": {"result": {"sent": "yes", "times": 1}},
    "POST /v1/requests/{id}/revision": {"number": 1, "draft": "Hello."},
    "POST /v1/reviews/{id}/decision": DECISION | {"example": PAIR},
    "POST /v1/reviews/{id}/teach": DECISION,
    "POST /v1/reviews/bulk": {"action": "reject", "ids": ["one"], "reasoning": "No."},
    "POST /v1/session": {"name": "ada", "password": PASSWORD},
    "POST /v1/spot-checks/{id}/decision": {"decision": "override", "answer": "Here.", "reasoning": "It is."},
    "POST /v1/tasks": SHARED | {"conversation": "new", "kind": "choose", "title": "Which?", "options": ["A", "B"]},
    "POST /v1/tokens": {"name": "shop", "role": "caller", "groups": ["shop"], "calls_per_minute": 5},
    "POST /v1/users": {"name": "bo", "password": PASSWORD, "groups": ["shop"]},
    "PUT /v1/subscriptions/{name}": {"types": ["request.done"], "after": 0},
    "POST /v1/subscriptions/{name}/take": {"limit": 2, "lease": 30},
    "PATCH /v1/users/{name}": {"role": "admin", "groups": ["shop"]},
}


@functools.cache
def drawn():
    """Each operation with its calls. Those that read come first, and those that delete last."""
    spec = build_app(None).openapi()
    found = [(operation, fuzzing.drawn(operation, EXAMPLES, SEED)) for operation in fuzzing.operations(spec)]
    for operation, calls in found:
        if valid := VALID.get(operation.label):
            fields = [item for call in calls if isinstance(call.body, dict) for item in call.body.items()]
            bodies = [valid, *(valid | {key: value} for key, value in fields[: 3 * EXAMPLES])]
            calls[:0] = [replace(calls[0], query={}, body=body) for body in bodies]
    return sorted(found, key=lambda each: {"get": 0, "delete": 2}.get(each[0].method, 1))


async def some_requests(service):
    client = service.client
    made = await asyncio.gather(
        service.hold(new_id()), held(service), settled(service, "look"), client.assign(new_id(), "answer", "Which one?")
    )
    claimed = await client.claim((await settled(service, "look")).id)
    return [each.id for each in (*made, claimed)]


async def furnish(service):
    """Something of every sort. Returns the values that name them, by the part of a path that takes them."""
    client = service.client
    await give(client, paint="Unopened only.", dogs="Welcome.")
    await client.learn("support")
    await client.add_case("support", "Are dogs welcome?", hint="Yes.")
    await client.ask("support", "What are your hours?")
    await client.create_user("ada", PASSWORD)
    await client.evaluate("support", [{"query": "Dogs?", "draft": "Welcome.", "acceptable": 1}])
    await client.call("PUT", "/subscriptions/app", VALID["PUT /v1/subscriptions/{name}"])
    await client.assign("chat", "do", "Plug it in")
    await service.token("spare", "caller")
    grant = await decided(service, call=("mail",), conversation="chat", always="conversation")
    rejection = await decided(service, "reject", "No.", conversation="chat")
    return {
        "agents": ["support"],
        "channels": ["shop"],
        "conversations": ["chat"],
        "grants": [grant.id],
        "rejections": [rejection.id],
        "subscriptions": ["app"],
        "tokens": ["spare"],
        "users": ["ada"],
    }


@pytest.mark.timeout(300 * EXAMPLES)
@pytest.mark.both_databases
async def test_no_call_that_the_spec_describes_or_rules_out_gets_a_500(start, monkeypatch):
    monkeypatch.setattr(spot_checks, "chance", random.Random(SEED))
    dice, failures, reached = random.Random(SEED), [], set()
    tools = {"allow": ["look"], "ask": ["refund", "mail"]}
    # This client costs a fraction of the usual one. A learning run takes as long as it takes.
    async with (
        HttpReceiver(410).listening() as receiver,
        aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(), cookie_jar=aiohttp.CookieJar(unsafe=True)) as http,
    ):
        shop = {"url": f"http://{receiver.address}/", "secret": SECRET, "events": ["token.created"], "view": "reviewer"}
        described = learner(tools=tools, share_guidance=True, gate={"spot_checks": 1.0})
        service = await start(Config(agents={"support": described}, webhooks={"shop": shop}))
        real, folder = await furnish(service), service.backend.settings.folder

        async def send(operation, call, tokens):
            """As the caller whose requests these are or, where that is forbidden, as an admin."""
            for _ in tokens:
                headers = HEADERS | {"Authorization": f"Bearer {tokens[0]}"}
                url = URL(service.client.url + call.url(operation.path), encoded=True)
                async with http.request(operation.method, url, data=call.content, headers=headers) as response:
                    content = b"" if "event-stream" in response.content_type else await response.read()
                if response.status != 403:
                    break
                tokens.reverse()
            if response.status >= 500:
                failures.append(f"{operation.label}: {ascii(call)[:600]}")
            elif response.status >= 400:
                assert ErrorBody.model_validate_json(content).error.message
            else:
                reached.add(operation.label)

        for operation, calls in await asyncio.to_thread(drawn):
            parts, tried, tokens = operation.path.split("/"), set(), [folder.caller_token, folder.person_token]
            if "requests" not in real or (
                operation.method != "get" and parts[2:4] in (["requests", "{id}"], ["reviews", "{id}"])
            ):
                real["requests"] = real["reviews"] = await some_requests(service)
            values = {b[1:-1]: real.get(a, [1, 2]) for a, b in itertools.pairwise(parts) if "{" in b}
            named = {name: itertools.cycle(each) for name, each in values.items()}
            # A change may go otherwise when it is repeated. Reading needs only to meet each real value.
            least = max(map(len, values.values()), default=1) if operation.method == "get" else 5
            for number, call in enumerate(calls + calls[:1] * (least - len(calls))):
                query = {key: 0 if key == "wait" else value for key, value in call.query.items()}
                known = number < 5 or dice.random() < 0.8
                call = replace(call, query=query, path=call.path | {k: next(v) for k, v in named.items() if known})
                for each in (*fuzzing.spoiled(call, operation.definition.raw.get("parameters", ()), tried), call):
                    await send(operation, each, tokens)

    assert not failures, "\n".join(failures)
    # The calls get past the 404s and the 422s.
    assert len(reached) > 0.75 * len(drawn())

import asyncio
import threading
import time

import pytest

from handraise import Agent, Config, ConfigError
from handraise.store import steps
from handraise.testing import ScriptedJudge, ScriptedModel
from tests.support.provider import HANG, HTML, PROVIDERS, Failure, ProviderServer, verdict
from tests.support.service import agent, eventually


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("TEST_KEY", "sk-never-in-a-history")
    with ProviderServer() as server:
        yield server


def hosted(server, provider, **more):
    settings = {"base_url": server.base_url(provider), "api_key_env": "TEST_KEY", "attempts": 2}
    return Agent(system_prompt="You answer.", model=f"{provider}:m", judge={"rubric": "Right?"}, **settings | more)


@pytest.mark.parametrize("provider", PROVIDERS)
async def test_temporal_retries_what_may_pass_and_no_more(start, server, provider):
    service = await start(hosted(server, provider), impatient=hosted(server, provider, model_timeout="1s", attempts=1))
    times = []

    def timed(step):
        return lambda request: times.append(time.monotonic()) or step

    server.play(timed(Failure(429, headers={"retry-after": "2"})), timed("At nine."), verdict(0.9))
    released = await service.client.ask("support", "When?")
    assert (released.answer, times[1] - times[0] >= 2) == ("At nine.", True)

    for script, cause, said in [
        ([Failure(500)] * 2, "outage", "500"),
        ([Failure(401)], "model_failed", "401"),
        (["At nine.", "I would say it is fine."], "judge_failed", "The judge failed"),
    ]:
        server.requests.clear()
        server.play(*script)
        review = await service.hold()
        assert (review.cause, said in review.reason, len(server.requests)) == (cause, True, len(script)), review.reason
    assert review.draft == "At nine."
    for step in (HTML, HANG):
        server.play(step)
        assert "The model failed" in (await service.hold(agent="impatient")).reason

    async with service.backend.store.read() as db:
        recorded = await steps.of_request(db, released.id)
    assert [(s.kind, s.input_tokens, s.output_tokens) for s in recorded] == [
        ("failure", 0, 0),
        ("draft", 11, 7),
        ("verdict", 11, 7),
    ]
    history = await service.temporal.get_workflow_handle(released.id).fetch_history()
    assert b"sk-never" not in b"".join(event.SerializeToString() for event in history.events)
    await service.keep_history(review.id, "answer/judge-failed", finished=False)


@pytest.mark.both_databases
async def test_nonsense_from_a_users_function_goes_to_review_with_the_cause(start):
    scores = {"nan": float("nan"), "high": 1.01, "low": -0.1, "prose": "good", "true": True, "raises": KeyError("oops")}
    model = ScriptedModel({name: name for name in scores} | {"empty": " ", "none": [None], "nul": "a\0b"})
    service = await start(agent(model, ScriptedJudge(scores), attempts=1))

    for query in scores:
        review = await service.hold(query)
        assert (review.draft, review.verdict, review.reason.startswith("The judge failed")) == (query, None, True)
    for query in ("empty", "none", "nul"):
        review = await service.hold(query)
        assert (review.cause, review.draft) == ("model_failed", None)
    await service.keep_history(review.id, "answer/model-failed", finished=False)


async def test_functions_that_block_hold_up_no_other_request(start):
    stuck, go = [], threading.Event()

    def model(prompt):
        if prompt.query == "slow":
            stuck.append(prompt)
            go.wait(120)
        return "Done."

    service = await start(agent(model))
    try:
        slow = asyncio.gather(*(service.client.ask("support", "slow") for _ in range(40)))
        await eventually(lambda: len(stuck) >= 40)
        assert (await service.client.ask("support", "quick")).outcome == "released"
        assert not slow.done()
    finally:
        go.set()
    assert {response.outcome for response in await slow} == {"released"}


@pytest.mark.parametrize(
    ("described", "cause"),
    [
        ({"system_prompt": "Hi", "judge": {"rubric": "Right?"}}, r"agents\.support\.model.*ANTHROPIC_API_KEY"),
        ({"judge": {"scorer": "nowhere:score"}}, r"agents\.support\.judge.*cannot be imported"),
    ],
)
async def test_a_missing_key_or_function_stops_start_up(start, described, cause):
    with pytest.raises(ConfigError, match=cause):
        await start(Config(agents={"support": described}))

import json
import os
import shutil

import pytest

from handraise.service.binary import temporal_binary
from tests.support.data import ROOT
from tests.support.forking import forked
from tests.support.processes import environment, run
from tests.support.provider import ProviderServer
from tests.support.service import agent

EXAMPLES = ROOT / "examples"


async def test_the_joke_referee_weighs_its_checks(settings):
    def reply(request):
        if request.is_judge:
            scores = {"call": 1, "reason": 1, "brevity": 0}  # Weighted, 5/6. Unweighted, it would be held.
            checks = [{"id": id, "reason": "Because.", "score": score} for id, score in scores.items()]
            return json.dumps({"checks": checks, "sensitive": [], "summary": ""})
        return "YES - eggs stay scrambled." if "egg" in request.user else "no - anyone can buy milk."

    with ProviderServer(reply) as server:
        ran = await run(
            EXAMPLES / "joke_referee" / "referee.py",
            *("Chuck Norris can unscramble an egg.", "Chuck Norris bought milk."),
            program=forked("anthropic"),
            env=environment(settings) | server.environment(),
        )

    assert ran.stdout.splitlines() == [
        "YES | released | YES - eggs stay scrambled.",
        "NO  | released | no - anyone can buy milk.",
    ], ran.stderr


async def test_the_temporal_cli_starts_an_answer(start, settings):
    await start(agent("On its way."))
    path = f"{(await temporal_binary()).parent}{os.pathsep}{os.environ['PATH']}"

    ran = await run(program=[EXAMPLES / "other_languages" / "ask.sh"], env=environment(settings) | {"PATH": path})

    assert json.loads(ran.stdout)["result"]["answer"] == "On its way.", ran.stderr


@pytest.mark.skipif(not (shutil.which("node") and (ROOT / "node_modules").exists()), reason="It needs Node.js")
async def test_the_typescript_sdk_starts_an_answer(start, settings):
    service = await start(agent("On its way."))
    built = await run(EXAMPLES / "other_languages" / "ask.ts", program=[ROOT / "node_modules" / ".bin" / "esbuild"])

    ran = await run("--input-type=module", program=["node"], stdin=built.stdout, cwd=ROOT, env=environment(settings))

    answer = json.loads(ran.stdout or pytest.fail(ran.stderr))
    assert answer["answer"] == (await service.client.get(answer["id"])).answer == "On its way."

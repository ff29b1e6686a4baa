import asyncio
import json
import os
import shutil
import subprocess
import sys

import pytest

import handraise
from handraise.service.binary import temporal_binary
from tests.support.data import ROOT
from tests.support.processes import environment, run
from tests.support.provider import ProviderServer, verdict
from tests.support.service import agent, eventually

EXAMPLES = ROOT / "examples"


async def test_the_support_chat_carries_turns_and_documents_and_delivers_a_held_answer(settings):
    def reply(request):
        if request.is_judge:
            return verdict(grounded=0.3 if "brushes?" in request.user else 1, answers=1, tone=1)
        return "Maybe." if "brushes?" in json.dumps(request.messages) else "Unopened paint, within 30 days."

    with ProviderServer(reply) as server:
        chat = await asyncio.create_subprocess_exec(
            sys.executable,
            *("-c", "import chat; chat.PATIENCE = 0; chat.main()"),
            cwd=EXAMPLES / "support_chat",
            env=os.environ | environment(settings) | server.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        try:
            talking = asyncio.create_task(chat.communicate(b"Can I return paint?\nAnd brushes?\n"))
            await eventually(lambda: settings.folder.url, 150)
            async with handraise.connect(data=settings.folder.path) as client:
                review = await client.review((await anext(client.events("review.requested"))).request)
                await client.decide(review.id, "override", "The document says so.", answer="Unused, within 14 days.")
            said = (await talking)[0].decode().splitlines()
        finally:
            if chat.returncode is None:
                chat.kill()

    assert [message.content for message in review.context.messages] == [
        "Can I return paint?",
        "Unopened paint, within 30 days.",
    ]
    assert review.context.documents[0].title == "returns"
    assert said[-2:] == ["Acme: One moment, I am checking with a colleague.", "Acme: Unused, within 14 days."]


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
            program=[sys.executable],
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

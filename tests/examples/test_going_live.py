"""The guide's steps, as it gives them, in the example that follows it."""

import asyncio
import csv
import shlex
import shutil

from handraise import Config
from tests.support.data import ROOT
from tests.support.forking import forked
from tests.support.manual import blocks, run_blocks
from tests.support.processes import run
from tests.support.provider import ProviderServer, verdict
from tests.support.service import eventually

EXAMPLE = ROOT / "examples" / "support_chat"
GOOD, BAD = "Yes, unopened paint can be returned within 30 days.", "Yes, brushes can be returned at any time."


async def test_the_support_chat_is_evaluated_mirrored_adopted_released_and_watched(start, cli, tmp_path, monkeypatch):
    with (EXAMPLE / "past.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    wrong = {row["draft"] for row in rows if row["acceptable"] == "no"}

    def reply(request):
        if request.is_judge:
            return verdict(grounded=0 if any(draft in request.user for draft in wrong) else 1, answers=1, tone=1)
        return BAD if "brushes?" in str(request.messages) else GOOD

    async def step(command, said=""):
        program, *arguments = shlex.split(command)
        if program == "python":
            ran = await run(*arguments, program=forked(), stdin=said, cwd=tmp_path)
            assert ran.returncode == 0, ran.stderr
            return ran.stdout.splitlines()[1:]
        ran = await cli(*arguments)
        assert ran.code == 0, ran.err
        return ran.out

    evaluate, mirror, dry_runs, adopt, release, watch = "".join(blocks("going-live", "sh")).splitlines()
    shutil.copytree(EXAMPLE, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".handraise"))
    chat = tmp_path / "chat.py"
    chat.write_text(chat.read_text().replace("PATIENCE = 10", "PATIENCE = 0"))
    with ProviderServer(reply) as server:
        for name, value in server.environment().items():
            monkeypatch.setenv(name, value)
        client = (await start(Config.load(tmp_path / "handraise.toml"))).client

        assert "Proven: " in await step(evaluate)

        async def was_mirrored():
            return (await client.dry_runs("support")).would_hold == {"unproven": 1}

        assert await step(mirror, "And brushes?\n") == [f"Acme: {BAD}"]
        await eventually(was_mirrored)
        assert "unproven" in await step(dry_runs)

        paid = len(server.requests)
        assert "A proven threshold is now live" in await step(adopt)
        assert len(server.requests) == paid

        talking = asyncio.create_task(step(release, "Can I return paint?\n/wrong\nAnd brushes?\n"))

        async def both_reviews():
            return talking.done() or len(await client.reviews()) == 2

        await eventually(both_reviews, 150)
        reviews = {review.cause: await client.review(review.id) for review in await client.reviews()}
        held = reviews["low_score"]
        await client.decide(held.id, "override", "The document says so.", answer="Unused, within 14 days.")
        said = await talking

        assert reviews["feedback"].draft == GOOD and f"Acme: {GOOD}" in said
        assert [message.content for message in held.context.messages] == ["Can I return paint?", GOOD]
        assert held.context.documents[0].title == "returns"
        assert said[-2:] == ["Acme: One moment, I am checking with a colleague.", "Acme: Unused, within 14 days."]

        await step(watch)
        names = await run_blocks("going-live", client=client)
        assert names["response"].outcome == "released" and "is proven" in names["proof"].summary

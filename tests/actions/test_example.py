import asyncio
import shutil

import pytest

from handraise import connect
from handraise.client import Client
from handraise.folder import DataFolder
from tests.support.data import ROOT
from tests.support.forking import forked
from tests.support.processes import run
from tests.support.service import eventually


@pytest.mark.server
async def test_the_refund_agent(tmp_path):
    shop = shutil.copytree(ROOT / "examples/refunds", tmp_path / "shop", ignore=shutil.ignore_patterns(".handraise"))
    folder = DataFolder(shop / ".handraise")
    running = asyncio.create_task(run("agent.py", stdin="y\n", cwd=shop, program=forked()))
    await eventually(lambda: folder.url or running.done(), 150)

    async with connect(data=folder.path) as first:

        async def half_approved():
            assert not running.done(), running.result()
            return [review for review in await first.reviews() if review.approvals]

        [review] = await eventually(half_approved, 150)
        token = await first.call("POST", "/tokens", {"name": "sam", "role": "reviewer"}, person=True)
        assert (await first.get(review.id)).run is None
        async with Client(first.url, token["token"]) as sam:
            await sam.decide(review.id, "approve")
    done = await running

    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Run it?") == 1
    assert "refund: Refunded 18.00 for A-17." in done.stdout
    assert "delete_account did not run. It is not permitted. Reason: Only the privacy team" in done.stdout
    assert done.stdout.endswith("refund: Refunded 640.00 for B-52.\n")

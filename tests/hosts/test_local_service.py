"""The service that starts on demand, as a real process."""

import asyncio
import json
import os
import signal
import sys

import psutil
import pytest

from handraise.client import connect
from handraise.core.errors import ConfigError
from handraise.hosts import local_service
from tests.support.ports import spare_ports
from tests.support.processes import HANDRAISE, run
from tests.support.service import eventually

START = "from handraise.hosts import local_service as s; s.start(s.DataFolder.of_coding_agents())"


@pytest.fixture(autouse=True)
def _spare_ports(machine, temporal_at_hand):
    """As if it had run before, so that it keeps off the usual ports."""
    machine.folder.create()
    api, *temporal = spare_ports(3)
    machine.folder.write("url", f"http://127.0.0.1:{api}")
    machine.folder.write("temporal.ports", " ".join(map(str, temporal)))


def services_on(folder):
    wanted = ["dev", "--data", str(folder.path)]
    return [each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [])[-3:] == wanted]


async def test_from_install_through_a_crash_to_uninstall(machine):
    assert (await machine.handraise("hook", "install", "--host", "codex")).returncode == 0
    starters = await asyncio.gather(*(run("-c", START, program=[sys.executable], env=machine.env) for _ in range(3)))
    [service] = services_on(machine.folder)
    assert [each.returncode for each in starters] == [0] * 3
    await eventually(lambda: local_service.answering(machine.folder), 150)

    trial = await machine.begin([*HANDRAISE, "hook", "test"], b"")
    async with connect(data=machine.folder.path, patience=150) as client:
        [review] = await eventually(client.reviews)
        os.kill(service.pid, signal.SIGKILL)
        # The hook that waits is the only one who can start it again.
        await eventually(lambda: services_on(machine.folder) not in ([], [service]))
        await eventually(lambda: local_service.answering(machine.folder), 150)
        await client.decide(review.id, "approve")
    said = (await trial.process.communicate())[0].decode()
    assert "/#/sign-in/" in said
    assert "Codex would now run it" in said

    status = json.loads((await machine.handraise("hook", "status", "--json")).stdout)
    assert (status["service"], status["hosts"]["codex"]["gate"]) == ("running", True)
    assert "service is stopped" in (await machine.handraise("hook", "uninstall")).stdout
    assert services_on(machine.folder) == []
    assert (machine.folder.path / "handraise.db").exists()


async def test_a_service_that_cannot_start_gives_its_reason(machine, monkeypatch):
    (machine.folder.path / "handraise.toml").write_text("[agents.coding]\ntols = 1\n")
    session = machine.session("codex")

    denial = (await session.send(session.call("git push"))).denial

    # On a machine too busy to get that far in ten seconds, the reason is only in the log.
    assert any(cause in denial for cause in ("tols", "service.log", "after 10 s"))
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ConfigError, match="tols"):
        await local_service.ready(machine.folder, within=150)

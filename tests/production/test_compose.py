"""No Docker engine is needed: the files are read, and their commands are run as plain processes."""

import asyncio
import json
import re
import signal
import sys
from urllib.parse import urlsplit

import pytest
import yaml
from temporalio.client import Client as Temporal

from handraise.client import Client
from handraise.service.binary import temporal_binary
from tests.support.data import ROOT
from tests.support.ports import spare_ports
from tests.support.processes import run
from tests.support.project import Project
from tests.support.service import eventually, new_id

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_the_services_are_safe_by_default():
    awaited = {(name, how["condition"]) for one in SERVICES.values() for name, how in one.get("depends_on", {}).items()}
    assert {name for name, _ in awaited} <= set(SERVICES)
    for name, service in SERVICES.items():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", [])), name
        assert "build" in service or re.search(r":\d[\d.]*$", service["image"]), name
        runs_once = (name, "service_completed_successfully") in awaited
        assert runs_once != ("healthcheck" in service and "restart" in service), name
        for variable, value in service["environment"].items():
            if re.search("PASSWORD|PWD|TOKEN|KEY", variable):
                assert value is None or re.fullmatch(r"\$\{\w+:\?[^}]*\}", value), variable
    api, worker = SERVICES["api"], SERVICES["worker"]
    assert urlsplit(api["environment"]["HANDRAISE_DATABASE_URL"]).password is None
    assert SERVICES["postgres"]["volumes"] == ["postgres:/var/lib/postgresql/data"]
    assert "env_file" not in api
    assert int(worker["stop_grace_period"][:-1]) > int(worker["command"][worker["command"].index("--drain") + 1])


def test_the_image_is_built_from_the_package_alone_and_is_not_root():
    copied = {
        name for line in re.findall(r"^COPY (?!--from)(.*) \S+$", DOCKERFILE, re.MULTILINE) for name in line.split()
    }
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]

    assert rules[0] == "*"
    assert copied == {rule[1:] for rule in rules if rule.startswith("!")}
    assert all((ROOT / name).exists() for name in copied)
    assert int(re.findall(r"^USER (\d+)$", DOCKERFILE.rpartition("\nFROM ")[2], re.MULTILINE)[-1]) > 0


@pytest.fixture
async def stack(temporal, postgres, tmp_path):
    """A service's commands and environment, with this test's addresses in place of the containers'."""
    api, probe = spare_ports(2)
    here = {
        "postgresql://postgres@postgres:5432/handraise": postgres.new_database(),
        "temporal:7233": temporal.temporal_address,
        "0.0.0.0": "127.0.0.1",
        "8642": str(api),
        "8643": str(probe),
        "$$": "$",
    }

    def local(text):
        text = re.sub(r"\$\{POSTGRES_PASSWORD:[^}]*\}", "a-password-for-tests", text)
        return re.sub("|".join(map(re.escape, here)), lambda found: here[found[0]], text)

    def stack(name):
        service = SERVICES[name]
        given = {variable: local(value) for variable, value in service["environment"].items() if value is not None}
        command, probe = service["command"], service.get("healthcheck", {}).get("test", [])[2:]
        return [*map(local, command)], [*map(local, probe)], given | {"HANDRAISE_DATA": str(tmp_path / "unused")}

    stack.url = f"http://127.0.0.1:{api}"
    yield stack
    client = await Temporal.connect(temporal.temporal_address, namespace="handraise")
    async for schedule in await client.list_schedules():
        await asyncio.gather(client.get_schedule_handle(schedule.id).delete(), return_exceptions=True)


async def test_the_commands_serve_requests_and_drain_on_sigterm(stack, processes, temporal, tmp_path, monkeypatch):
    project = Project(tmp_path)
    project.config.write_text("model_calls_per_minute.python = 6000\n" + project.config.read_text())
    monkeypatch.setenv("PATH", f"{(await temporal_binary()).parent}", prepend=":")
    script, _, env = stack("temporal-namespace")
    for _ in ("the first start", "any later one"):
        made = await run(*script, env=env, program=SERVICES["temporal-namespace"]["entrypoint"])
        assert made.returncode == 0, made.stderr

    (serve, api_probe, env), (work, worker_probe, worker_env) = stack("api"), stack("worker")
    api, worker = processes.spawn(*serve, env=env), processes.spawn(*work, env=worker_env)
    token = await run("token", "create", "shop", "--role", "caller", env=env)
    await asyncio.gather(api.says("Serving at"), worker.says("Working on"))
    assert [(await run(*probe, program=[sys.executable])).returncode for probe in (api_probe, worker_probe)] == [0, 0]
    doctor = await run("doctor", "--json", env=env | {"HANDRAISE_URL": stack.url}, cwd=tmp_path)
    findings = json.loads(doctor.stdout)["findings"]
    assert (doctor.returncode, {finding["status"] for finding in findings}) == (0, {"ok"}), findings
    assert {"config", "keys", "database", "temporal", "workers", "api"} <= {finding["check"] for finding in findings}

    async with Client(stack.url, token.stdout.strip()) as client:
        # With the limit, a draft runs on its provider's queue. The scorer runs on the main one.
        stalls, id = [project.stall("draft"), project.stall("judge")], new_id()
        call = client.call(
            "POST", "/agents/support/requests", {"query": "mid draft", "id": id}, params={"wait": 20}, patience=0
        )
        waiting, judged = asyncio.create_task(call), await client.submit("support", "mid judge")
        await eventually(lambda: project.calls("mid draft") and "judge" in project.calls("mid judge"))

        # The API answers the call that waits, and the worker stays for the steps that it has begun.
        worker.popen.send_signal(signal.SIGTERM)
        assert await api.stop() == 0
        assert (await waiting)["status"] == "running"
        await worker.says("Stopping")
        assert (await run(*worker_probe, program=[sys.executable])).returncode == 1
        assert worker.popen.poll() is None
        for stall in stalls:
            stall.unlink()
        assert await asyncio.to_thread(worker.popen.wait, 60) == 0
        assert project.calls("mid draft") == ["draft"]

    worker.start()
    cluster = await Temporal.connect(temporal.temporal_address, namespace="handraise")
    for request, query in ((id, "mid draft"), (judged.id, "mid judge")):
        assert (await cluster.get_workflow_handle(request).result())["answer"] == f"=Answer to {query}"
        assert project.calls(query) == ["draft", "judge"]
    assert not (tmp_path / "unused").exists()

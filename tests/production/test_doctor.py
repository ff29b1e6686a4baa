import base64
import json
import os
import socket

import pytest
from click.testing import CliRunner

from handraise.cli.doctor import doctor as command
from handraise.config import Config
from handraise.doctor.examination import examine
from handraise.doctor.findings import Findings
from tests.support.processes import environment, run
from tests.support.service import agent

PASSWORD = "p%40ssw0rd-of-ours"


@pytest.fixture
def doctor(settings, monkeypatch):
    """What is not well, by check."""

    async def doctor(config, **changes):
        with monkeypatch.context() as patch:
            for name, value in (environment(settings) | changes).items():
                patch.setenv(name, value)
            await examine(found := Findings(), config, settings.folder)
        return {one.check: f"{one.status}: {one.message}" for one in found.all if one.status != "ok"}

    return doctor


async def test_it_names_each_fault_with_its_fix(doctor, start, settings, postgres, monkeypatch):
    config = Config(agents={"support": agent("Probably.", 0.5)})
    empty = postgres.new_database()
    for _ in ("before", "after it has looked"):
        found = await doctor(config, HANDRAISE_DATABASE_URL=empty)
        assert "is empty" in found.pop("database")
        assert found.pop("workers").startswith("problem: No worker") and not found

    key = base64.b64encode(os.urandom(32)).decode()
    monkeypatch.setenv("HANDRAISE_ENCRYPTION_KEYS", key)
    service = await start(config)
    await service.hold()
    assert await doctor(config) == {
        "database": "warning: SQLite serves one machine. For more, set HANDRAISE_DATABASE_URL to Postgres."
    }

    limited = config.model_copy(update={"model_calls_per_minute": {"openai": 60}})
    notifying = Config(notifications={"team": {"url_env": "TEAM_URL"}})
    for check, fix, described, changes in [
        ("workers", "provider/openai. Restart the workers", limited, {}),
        ("config", "set `public_url`", notifying, {}),
        ("keys", "TEAM_URL", notifying, {}),
        ("encryption", "lacks that key", config, {"HANDRAISE_ENCRYPTION_KEYS": ""}),
        ("encryption", "Entry 1", config, {"HANDRAISE_ENCRYPTION_KEYS": key[1:]}),
        ("temporal", "no namespace 'nowhere'", config, {"TEMPORAL_NAMESPACE": "nowhere"}),
        ("database", "must look like", config, {"HANDRAISE_DATABASE_URL": "mysql:/x"}),
        ("monitoring", "16 characters", config, {"HANDRAISE_METRICS_TOKEN": "short"}),
        ("api", "gives 404", config, {"HANDRAISE_URL": f"{service.client.url}/elsewhere"}),
    ]:
        found = (await doctor(described, **changes))[check]
        assert found.startswith("problem") and fix in found and key[1:] not in found


@pytest.fixture
def closed():
    """An address that is ours, and refuses every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


async def test_the_command_reports_every_problem_at_once_and_no_secret(tmp_path, closed):
    (tmp_path / "handraise.toml").write_text('[agents.support]\nsystem_prompt = "Answer."\njudge.rubric = "Right?"')
    env = {
        "TEMPORAL_ADDRESS": closed,
        "TEMPORAL_API_KEY": "the-key-to-temporal",
        "HANDRAISE_DATABASE_URL": f"postgresql://shop:{PASSWORD}@{closed}/shop",
    }

    ran = await run("doctor", env=env, cwd=tmp_path)

    problems = {line.split()[1]: line for line in ran.stdout.splitlines() if line.startswith("problem")}
    assert (ran.returncode, list(problems)) == (1, ["keys", "database", "temporal"])
    assert "Set ANTHROPIC_API_KEY" in problems["keys"]
    assert "Check HANDRAISE_DATABASE_URL" in problems["database"]
    assert "Check TEMPORAL_ADDRESS" in problems["temporal"]
    assert "ssw0rd" not in ran.stdout + ran.stderr and "key-to-temporal" not in ran.stdout + ran.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["handraise.toml"]


def test_before_the_first_start_it_makes_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.dont_write_bytecode", False)  # Restored afterwards.
    (tmp_path / "handraise.toml").write_text("mend_evry = '1s'")

    ran = CliRunner().invoke(command, ["--json"])

    report = json.loads(ran.stdout)
    said = {one["check"]: one["message"] for one in report["findings"]}
    assert (ran.exit_code, report["healthy"]) == (1, False)
    assert "Did you mean 'mend_every'" in said["config"]
    assert "Run `handraise dev`" in said["temporal"]
    assert [path.name for path in tmp_path.iterdir()] == ["handraise.toml"]

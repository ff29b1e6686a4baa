"""The package as a user gets it, outside the checkout and with no development tools."""

import asyncio
import filecmp
import glob
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

import httpx2
import pytest

from tests.support.data import ROOT
from tests.support.manual import blocks
from tests.support.service import agent

CLIENT = ROOT / "clients" / "python"
UV = [sys.executable, "-m", "uv", "--quiet", "--native-tls"]
IN_THE_BACKGROUND = ["sh", "-c", 'trap "" INT; exec "$@"', "sh"]
"""Starts a command as a script starts a background job, with SIGINT ignored."""
pytestmark = [pytest.mark.server, pytest.mark.timeout(600)]


def clean():
    """The environment, less what would lead back to the checkout or to its repository."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VIRTUAL_ENV", "GIT_"))}


def call(*command, env=None, **options):
    env = clean() | (env or {})
    ran = subprocess.run(command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Shared, so that the dependencies are installed and compiled once."""
    call(*UV, "venv", "--python", sys.executable, folder := tmp_path_factory.mktemp("venv"))
    return folder


def lend_bytecode(venv):
    """Spare it compiling what we have compiled. Python takes bytecode only for a source of the same size and time."""
    [packages], libraries = venv.glob("lib/*/site-packages"), Path(sysconfig.get_path("purelib"))
    for folder, _, names in os.walk(packages):
        place, cache = Path(folder).relative_to(packages), Path(folder, "__pycache__")
        is_own = place.parts[:1] == ("handraise",)
        ours = (ROOT if is_own else libraries) / place
        if cache.exists() or not (ours / cache.name).exists():
            continue
        cache.mkdir()
        for name in glob.glob("*.pyc", root_dir=ours / cache.name):  # noqa: PTH207
            os.symlink(f"{ours}/{cache.name}/{name}", f"{cache}/{name}")  # noqa: PTH211
        # uv links a library's files from its cache, so their times are the same already.
        for name in filecmp.cmpfiles(ours, folder, names, shallow=False)[0] if is_own else ():
            shutil.copystat(ours / name, Path(folder, name))


def install(venv, *sources):
    call(*UV, "pip", "uninstall", "--python", venv, "handraise", "handraise-client")
    for source in sources:
        call(*UV, "pip", "install", "--python", venv, "--constraint", ROOT / "constraints.txt", source)
    lend_bytecode(venv)
    return venv / "bin" / "handraise"


def wheel(project, folder):
    """Built by way of the source distribution, which must therefore be whole too."""
    call(*UV, "build", "--out-dir", folder, project)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def committed(tmp_path_factory):
    """The URL of a new repository that holds the working tree, with what is not committed yet."""
    call("git", "init", "--bare", repository := tmp_path_factory.mktemp("repository"))
    call("git", "--git-dir", repository, "config", "core.compression", "0")
    git = ["git", "--git-dir", repository, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test@test"]
    call(*git, "add", "--all", cwd=ROOT)
    call(*git, "commit", "--no-gpg-sign", "--no-verify", "--message", "The working tree", cwd=ROOT)
    return f"git+{repository.as_uri()}"


def test_from_a_wheel_with_no_terminal_a_scripted_reviewer_decides(tmp_path, venv):
    command = install(venv, wheel(ROOT, tmp_path / "full"), CLIENT)  # The client after the full package.

    out = call(command, "demo", cwd=tmp_path)

    asking, deciding, _, again = re.split(r"\n\d\. ", out)[1:]
    assert asking.count("released") >= 4
    assert "sensitive topic: refund" in asking
    assert "is below the 0.8 needed" in asking
    assert "a scripted reviewer decides" in deciding
    assert "overridden" in deciding
    assert again.count("released") == again.count("(version 2)") == 2


@pytest.mark.skipif(not shutil.which("git"), reason="It needs git")
def test_from_a_git_url_in_a_terminal_you_decide_and_the_dashboard_stays_up(tmp_path, venv, committed):
    command = [*IN_THE_BACKGROUND, install(venv, CLIENT, committed), "demo"]  # And before.
    ours, theirs = pty.openpty()
    demo = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path, env=clean())
    os.close(theirs)

    def until(text):
        seen = b""
        while text.encode() not in seen:
            seen += os.read(ours, 65536)
        return seen.decode()

    try:
        until("[q]uit")
        os.write(ours, b"a\nIt is right.\nq\n")
        shown = until("handraise init")
        url, code = re.search(r"(http://\S+)/#/sign-in/([\w-]+)", shown).groups()
        with httpx2.Client(base_url=url, trust_env=False) as browser:
            assert "<title>" in browser.get("/").text
        assert ("You decided 1." in shown, len(code) > 20) == (True, True)
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    finally:
        demo.kill()
        os.close(ours)


CLIENT_ALONE = """
import importlib

with handraise.blocking(handraise.connect(token=TOKEN)) as client:
    assert client.ask("invoices", "Read it.").data == {"total": 4}
    assert client.policy("invoices", 1).version == 1
    assert client.tool_rules("support").allow
for name in handraise.__all__:
    try:
        getattr(handraise, name)
    except ImportError as error:
        print(error)
for name in ("testing", "audit", "__main__"):
    try:
        importlib.import_module(f"handraise.{name}")
    except ImportError as error:
        print(error)
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
async def test_the_client_alone_is_small_guards_a_call_and_names_the_full_package(source, start, tmp_path, request):
    schema = {"type": "object", "properties": {"total": {"type": "number"}}}
    invoices = agent('{"total": 4}', schema=schema)
    service = await start(agent("On the Orders page.", tools={"allow": ["refund"]}), invoices=invoices)
    env = {"HANDRAISE_URL": service.client.url, "HANDRAISE_TOKEN": await service.token("app", "caller")}
    program = (
        f"{blocks('python-client', 'python')[0]}\nTOKEN = {await service.token('lead', 'admin')!r}\n{CLIENT_ALONE}"
    )

    committed = source == "git" and request.getfixturevalue("committed")

    def use():
        call(*UV, "venv", "--python", sys.executable, venv := tmp_path / "venv")
        if source == "wheel":
            install(venv, wheel(CLIENT, tmp_path))
        else:
            install(venv, f"{committed}#subdirectory=clients/python")
        return venv, call(venv / "bin" / "python", "-c", program, cwd=tmp_path, env=env).splitlines()

    venv, (answer, refunded, *missing) = await asyncio.to_thread(use)

    assert (answer, refunded) == ("On the Orders page.", "Refunded 18 for A-17.")
    assert [line.partition(" needs the package `handraise`")[0] for line in missing] == [
        *(f"handraise.{name}" for name in ("embed", "create_app", "console", "Config", "testing", "audit")),
        "The `handraise` command",
    ]
    assert len(list(venv.glob("lib/*/site-packages/*.dist-info"))) <= 15
    assert sum(file.stat().st_size for file in (venv / "lib").rglob("*")) < 30_000_000


def test_both_distributions_have_one_version_and_ask_for_the_same_libraries():
    full, client = (tomllib.loads((each / "pyproject.toml").read_text())["project"] for each in (ROOT, CLIENT))

    assert (client["version"], client["requires-python"]) == (full["version"], full["requires-python"])
    assert set(client["dependencies"]) <= set(full["dependencies"])

"""The package as a user gets it, outside the checkout and with no development tools."""

import os
import pty
import re
import shutil
import signal
import subprocess
import sys

import httpx2
import pytest

from tests.support.data import ROOT

UV = [sys.executable, "-m", "uv", "--quiet", "--native-tls"]
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
pytestmark = pytest.mark.timeout(600)


def call(*command, **options):
    ran = subprocess.run(command, env=CLEAN, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout


def install(source, folder):
    call(*UV, "venv", "--python", sys.executable, folder / "venv")
    call(*UV, "pip", "install", "--python", folder / "venv", "--constraint", ROOT / "constraints.txt", source)
    return folder / "venv" / "bin" / "handraise"


def test_from_a_wheel_with_no_terminal_a_scripted_reviewer_decides(tmp_path):
    call(*UV, "build", "--out-dir", tmp_path, ROOT)

    out = call(install(next(tmp_path.glob("*.whl")), tmp_path), "demo", cwd=tmp_path)

    asking, deciding, _, again = re.split(r"\n\d\. ", out)[1:]
    assert asking.count("released") >= 4
    assert "sensitive topic: refund" in asking
    assert "is below the 0.8 needed" in asking
    assert "a scripted reviewer decides" in deciding
    assert "overridden" in deciding
    assert again.count("released") == again.count("(version 2)") == 2


@pytest.mark.skipif(not (shutil.which("git") and (ROOT / ".git").exists()), reason="It needs a git checkout")
def test_from_a_git_url_in_a_terminal_you_decide_and_the_dashboard_stays_up(tmp_path):
    command = install(f"git+{ROOT.as_uri()}@{call('git', 'rev-parse', 'HEAD', cwd=ROOT).strip()}", tmp_path)
    ours, theirs = pty.openpty()
    demo = subprocess.Popen([command, "demo"], stdin=theirs, stdout=theirs, stderr=theirs, cwd=tmp_path, env=CLEAN)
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

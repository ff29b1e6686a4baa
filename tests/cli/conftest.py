import asyncio
import contextlib
import io
from dataclasses import dataclass

import pytest

from handraise.cli.main import main


@dataclass
class Ran:
    code: int
    out: str
    err: str


@pytest.fixture
def cli(folder, tmp_path, monkeypatch):
    """Runs a command in a thread of this process, which saves starting Python each time."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HANDRAISE_DATA", str(folder.path))
    monkeypatch.setenv("COLUMNS", "200")

    def run(args, stdin):
        monkeypatch.setattr("sys.argv", ["handraise", *map(str, args)])
        monkeypatch.setattr("sys.stdin", io.StringIO(stdin))
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), pytest.raises(SystemExit) as exit:
            main()
        return Ran(exit.value.code, out.getvalue(), err.getvalue())

    return lambda *args, stdin="": asyncio.to_thread(run, args, stdin)

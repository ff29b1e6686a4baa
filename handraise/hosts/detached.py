"""Starting a process that outlives ours, even when a host kills our process group or our whole tree.

This file also runs as the go-between, which starts the command and exits, so that the command is nobody's child.
"""

import os
import subprocess
import sys
from pathlib import Path

# -P: a file in the working directory, which an agent may have written, cannot stand in for a module.
PYTHON = (sys.executable, "-P")
HANDRAISE = (*PYTHON, "-m", "handraise")


def spawn(command: list[str], *, cwd: Path | str, log: Path | None = None, stdin: int = subprocess.DEVNULL) -> int:
    """Returns its process id. It holds none of our output, for which a host would wait."""
    go_between = [sys.executable, "-I", "-S", __file__, str(log or os.devnull), *command]
    return int(subprocess.check_output(go_between, cwd=cwd, stdin=stdin, stderr=subprocess.DEVNULL))


if __name__ == "__main__":
    with Path(sys.argv[1]).open("wb") as output:
        flags = getattr(subprocess, "DETACHED_PROCESS", 0) | getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)
        child = subprocess.Popen(
            sys.argv[2:], stdout=output, stderr=output, start_new_session=True, creationflags=flags
        )
    print(child.pid)

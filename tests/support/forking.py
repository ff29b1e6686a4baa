"""Running Python as a fork of a process that has done its imports, which take seconds each time.

`forked()` gives a command to use in place of `python`. It passes its arguments, streams, folder, environment and
signals to the fork, and ends as the fork does. A test of what gets imported, or one that sets a variable such as
PYTHONPATH, needs a new Python instead.
"""

import atexit
import functools
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

_SUPPORT = Path(__file__).parent
_LAUNCHER = [sys.executable, "-IS", str(_SUPPORT / "fork_launcher.py")]
_AS_STARTED = dict(os.environ)


@functools.cache
def _server():
    """The address of this process's fork server."""
    address = Path(tempfile.mkdtemp(prefix="forks-"), "socket")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(address))
        listener.listen(64)
        server = subprocess.Popen(
            [sys.executable, "-m", "tests.support.fork_server", str(os.getpid())],
            stdin=listener,
            cwd=_SUPPORT.parents[1],
            env={name: value for name, value in _AS_STARTED.items() if not name.startswith(("HANDRAISE_", "OTEL_"))},
        )
    atexit.register(shutil.rmtree, address.parent)
    atexit.register(server.wait)
    atexit.register(server.kill)
    return address


@functools.cache
def forked(*modules):
    """Takes `-m MODULE`, `-c CODE` or a file. `modules` are imported once, beside the service, for every later fork."""
    command = (*_LAUNCHER, str(_server()), ",".join(modules))
    subprocess.run([*command, "-c", ""], check=True)  # So that the imports use up no step's time limit.
    return command


def real_pid(popen):
    """That of the fork, once a command has one."""
    if popen.args[: len(_LAUNCHER)] == _LAUNCHER and (note := _server().with_name(str(popen.pid))).is_symlink():
        return int(note.readlink().name)
    return popen.pid

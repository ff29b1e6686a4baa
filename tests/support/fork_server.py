"""The process that `forked()` has its forks made from. Its standard input is the socket that it listens on."""

import atexit
import gc
import importlib
import marshal
import multiprocessing
import os
import runpy
import socket
import socketserver
import sys
import threading
import types
from contextlib import suppress
from pathlib import Path

COMMANDS = [f"handraise.cli.{name}" for name in ("group", "dev", "serve", "worker")]
LOADED_ON_FIRST_USE = ["anyio._backends._asyncio", "httpcore2", "sqlalchemy.dialects.postgresql.asyncpg", "asyncpg"]


def _become(streams, args, cwd, env):
    for number, (name, stream) in enumerate(zip(("stdin", "stdout", "stderr"), streams, strict=True)):
        os.dup2(stream, number)
        os.close(stream)
        setattr(sys, name, os.fdopen(number, "w" if number else "r", 1, closefd=False))
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    first, *rest = args
    sys.path.insert(0, cwd if first in ("-m", "-c") else str(Path(first).resolve().parent))
    sys.argv[:] = [first, *rest[first in ("-m", "-c") :]]
    try:
        if first == "-m":
            runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        elif first == "-c":
            sys.modules["__main__"] = main = types.ModuleType("__main__")
            exec(rest[0], vars(main))
        else:
            runpy.run_path(first, run_name="__main__")
    finally:
        atexit._run_exitfuncs()  # A fork leaves without them, and traces are flushed there.


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = 1000

    def process_request(self, launcher, address):
        _, streams, *_ = socket.recv_fds(launcher, 1, 3)
        try:
            with launcher.makefile("rb") as sent:
                modules, *self.asked = *marshal.load(sent), streams
            load(*filter(None, modules.split(",")))
            super().process_request(launcher, address)
        except EOFError:  # It was killed before it had asked.
            launcher.close()
        finally:
            for stream in streams:
                os.close(stream)

    def finish_request(self, launcher, _):
        """In a process between the server and the fork, which tells how the fork ends."""
        self.socket.close()
        args, cwd, env, streams = self.asked
        fork = multiprocessing.get_context("fork").Process(target=_become, args=(streams, args, cwd, env))
        fork.start()
        for stream in streams:
            os.close(stream)

        def end_with_launcher():
            with suppress(OSError):
                launcher.sendall(b"%d\n" % fork.pid)
                launcher.recv(1)
            fork.kill()

        threading.Thread(target=end_with_launcher, daemon=True).start()
        fork.join()
        with suppress(OSError):
            launcher.sendall(b"%d\n" % fork.exitcode)

    def service_actions(self):
        super().service_actions()
        if os.getppid() != TESTS:
            sys.exit()


def load(*modules):
    for module in modules:
        importlib.import_module(module)
    gc.freeze()  # A collection in a fork would copy all its memory.


TESTS = int(sys.argv[1])
gc.set_threshold(100_000)
load("handraise.service.embedding", *COMMANDS, *LOADED_ON_FIRST_USE)
server = Server(None, None, bind_and_activate=False)
server.socket = socket.socket(fileno=os.dup(0))
server.serve_forever()

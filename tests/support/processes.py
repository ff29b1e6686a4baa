"""The real `handraise` command as a process, to run, and to kill."""

import asyncio
import os
import signal
import subprocess
import sys
from contextlib import suppress

import httpx2

from handraise.client import Client
from tests.support.forking import forked, real_pid
from tests.support.ports import spare_ports
from tests.support.service import eventually, plain_http

HANDRAISE = [sys.executable, "-m", "handraise"]
"""In a new Python."""


def forked_handraise(*modules):
    return [*forked(*modules), "-m", "handraise"]


async def run(*args, stdin="", env=None, cwd=None, program=None):
    """Run a command to its end, without blocking a service in this process."""
    return await asyncio.to_thread(
        subprocess.run,
        [*(program or forked_handraise()), *map(str, args)],
        input=stdin,
        env=os.environ | (env or {}),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=170,
    )


def environment(settings):
    """What points `serve` and `worker` at a test's Temporal, task queue and database."""
    return {
        "TEMPORAL_ADDRESS": settings.temporal_address,
        "HANDRAISE_TASK_QUEUE": settings.task_queue,
        "HANDRAISE_DATABASE_URL": settings.database_url,
        "HANDRAISE_DATA": str(settings.folder.path),
    }


class Process:
    def __init__(self, command, log, env, cwd):
        self.command, self.log, self.env, self.cwd = command, log, env, cwd
        self.url = None
        self.start()

    def start(self):
        """Also starts it again after `kill` or `stop`."""
        with self.log.open("wb") as log:
            self.popen = subprocess.Popen(
                self.command, env=self.env, cwd=self.cwd, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        return self

    @property
    def pid(self):
        return real_pid(self.popen)

    @property
    def output(self):
        return self.log.read_text()

    async def says(self, text):
        def said():
            ended = self.popen.poll() is not None
            assert text in self.output or not ended, self.output
            return text in self.output

        await eventually(said, 150)
        return self

    async def healthy(self):
        async def answers():
            assert self.popen.poll() is None, self.output
            with suppress(httpx2.TransportError):
                return (await http.get(f"{self.url}/healthz")).status_code == 200

        async with plain_http() as http:
            await eventually(answers, 150)
        return self

    def kill(self):
        """kill -9."""
        if self.popen.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signal.SIGKILL)
        self.popen.wait()

    async def stop(self, number=signal.SIGTERM):
        """Returns the exit code."""
        self.popen.send_signal(number)
        return await asyncio.to_thread(self.popen.wait, 90)


class Processes:
    """The `processes` fixture. Everything runs in the test's `tmp_path`, and is killed when the test ends."""

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def spawn(self, *args, env=None, program=None):
        log = self.folder / f"process-{len(self.started)}.log"
        command = [*(program or forked_handraise()), *map(str, args)]
        self.started.append(Process(command, log, os.environ | (env or {}), self.folder))
        return self.started[-1]

    def listening(self, *args, env=None):
        """`dev` or `serve` on a free port. Await its `healthy()`."""
        [port] = spare_ports(1)
        process = self.spawn(*args, "--port", port, env=env)
        process.url = f"http://127.0.0.1:{port}"
        return process

    def close(self):
        for process in self.started:
            process.kill()


async def client_of(process, settings):
    """A client for a `serve` process, with a caller and a person of its own, on either database."""
    from handraise.accounts.local_identities import local_identities
    from handraise.store.database import open_store

    async with open_store(settings.database_url) as store:
        await local_identities(store, settings.folder)
    return Client(process.url, settings.folder.caller_token, person_token=settings.folder.person_token)

"""A production layout as plain processes on loopback: Postgres, Temporal, `handraise serve` and `handraise worker`."""

import asyncio
import os
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
from temporalio.client import Client as Temporal

from handraise.client import Client
from handraise.core.accounts.identity import NewToken, Role
from handraise.service.binary import temporal_binary
from handraise.service.dev_server import TUNING
from handraise.service.ports import LOOPBACK
from handraise.service.supervisor import STARTS
from handraise.store.accounts import tokens
from handraise.store.database import open_store
from tests.support.forking import real_pid
from tests.support.ports import spare_ports
from tests.support.postgres import Postgres, postgres_folder

ROOT = Path(__file__).parents[1]


@dataclass
class Part:
    """One process. Its log goes on across restarts."""

    name: str
    command: list[object]
    ready_text: str
    folder: Path
    env: dict[str, str]
    cwd: Path | None = None
    user: str | None = None
    starts: int = 1
    """How often to try before it is ready."""

    @property
    def log(self) -> Path:
        return self.folder / f"{self.name}.log"

    def start(self) -> None:
        with self.log.open("ab") as log:
            self._from = log.tell()
            self.popen = subprocess.Popen(
                [str(word) for word in self.command],
                env=self.env,
                cwd=self.cwd or self.folder,
                user=self.user,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    @property
    def running(self) -> bool:
        return self.popen.poll() is None

    @property
    def output(self) -> str:
        """Since its last start."""
        return self.log.read_bytes()[self._from :].decode(errors="replace")

    async def ready(self) -> None:
        started = 1
        async with asyncio.timeout(180):
            while self.ready_text not in self.output:
                if not self.running:
                    if (started := started + 1) > self.starts:
                        raise RuntimeError(f"{self.name} did not start: {self.output[-2000:]}")
                    self.start()
                await asyncio.sleep(0.1)

    def processes(self) -> list[psutil.Process]:
        parent = psutil.Process(real_pid(self.popen))
        return [parent, *parent.children(recursive=True)]

    def kill(self) -> None:
        """SIGKILL to it and its children. It is frozen first, so that it can neither fork nor tidy up."""
        if self.running:
            with suppress(psutil.NoSuchProcess):
                psutil.Process(real_pid(self.popen)).suspend()
                for process in reversed(self.processes()):
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            self.popen.wait()


@dataclass
class Cluster:
    parts: dict[str, Part]
    urls: list[str]
    temporal: Temporal
    tokens: dict[str, str]

    def client(self, name: str, api: int = 0, *, patience: float = 60) -> Client:
        return Client(self.urls[api], self.tokens[name], patience=patience)


@asynccontextmanager
async def cluster(
    folder: Path, config: str, people: dict[str, Role], *, each: int, python: Sequence[str] = (sys.executable,)
) -> AsyncIterator[Cluster]:
    """`each` API processes and as many workers, which run in `folder` and write their logs there."""
    if (binaries := postgres_folder()) is None:
        raise RuntimeError("Postgres is not installed: `initdb` is neither on PATH nor under /usr/lib/postgresql.")
    (folder / "handraise.toml").write_text(config)
    started: dict[str, Part] = {}
    with tempfile.TemporaryDirectory(prefix="handraise-pg-") as data:
        postgres = await asyncio.to_thread(Postgres, data)
        temporal_port, *ports = spare_ports(each + 1)
        address, database = f"{LOOPBACK}:{temporal_port}", f"{postgres.url}/postgres"
        # Nothing in the environment may point these processes at a real installation.
        keep = ("HANDRAISE_TEMPORAL_BIN", "HANDRAISE_EMBEDDING_DIR")
        env = {k: v for k, v in os.environ.items() if k in keep or not k.startswith(("HANDRAISE_", "TEMPORAL_"))}
        env |= {"TEMPORAL_ADDRESS": address, "HANDRAISE_DATABASE_URL": database, "PYTHONPATH": str(ROOT)}

        def start(name: str, ready_text: str, *command: object, **more: object) -> None:
            started[name] = Part(name, list(command), ready_text, folder, env, **more)
            started[name].start()

        try:
            listen = ("-D", "data", "-h", LOOPBACK, "-p", postgres.port, "-k", data)
            start("postgres", "ready to accept", binaries / "postgres", *listen, cwd=data, user=postgres.user)
            listen = (f"--ip={LOOPBACK}", f"--port={temporal_port}", "--headless", "--db-filename=temporal.db")
            start(
                "temporal", "Server:", await temporal_binary(), "server", "start-dev", *listen, *TUNING, starts=STARTS
            )
            await asyncio.gather(*(part.ready() for part in started.values()))
            for number, port in enumerate(ports, 1):
                start(f"api-{number}", "Serving at", *python, "-m", "handraise", "serve", "--port", port)
                start(f"worker-{number}", "Working on", *python, "-m", "handraise", "worker")
            async with open_store(database) as store, store.write() as tx:
                issued = [NewToken(name=name, role=role, calls_per_minute=10**9) for name, role in people.items()]
                secrets = {new.name: (await tokens.issue(tx, new, actor="benchmark")).token for new in issued}
            await asyncio.gather(*(part.ready() for part in started.values()))
            urls = [f"http://{LOOPBACK}:{port}" for port in ports]
            yield Cluster(started, urls, await Temporal.connect(address), secrets)
        finally:
            for part in started.values():
                part.kill()

"""Temporal's dev server, on loopback and kept in the data folder."""

import asyncio
import dataclasses
import os
import sqlite3
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import psutil
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError

from handraise.core.errors import Unavailable
from handraise.service.binary import temporal_binary
from handraise.service.ports import LOOPBACK, free_ports
from handraise.settings import Settings

_DATABASE = "--db-filename="
# With these a request takes a third of the time. docs/explanation/performance.md has the measurements.
TUNING = (
    "--sqlite-pragma=journal_mode=WAL",
    # Safe against any kill. After a power cut, mending restarts from the store what Temporal's last moments held.
    "--sqlite-pragma=synchronous=NORMAL",
    # An erased request's rows are zeroed, and Temporal waits while we rewrite its file.
    "--sqlite-pragma=secure_delete=ON",
    "--sqlite-pragma=busy_timeout=30000",
    # An erased request's history goes at once, not at the next checkpoint half a minute later.
    "--dynamic-config-value=history.transferProcessorEnsureCloseBeforeDelete=false",
    "--dynamic-config-value=history.transferProcessorMaxPollRPS=1000",
    # Fewer, larger reads of the queues that no request waits on.
    "--dynamic-config-value=history.timerProcessorMaxPollRPS=4",
    "--dynamic-config-value=history.visibilityProcessorMaxPollRPS=4",
    "--dynamic-config-value=system.enableActivityEagerExecution=true",
    "--dynamic-config-value=system.forceSearchAttributesCacheRefreshOnRead=false",
    "--dynamic-config-value=matching.numTaskqueueReadPartitions=1",
    "--dynamic-config-value=matching.numTaskqueueWritePartitions=1",
)
# It has one connection to its database, so threads on more cores would mostly look for work.
_GO_RUNTIME = {"GOMAXPROCS": "1", "GOGC": "200"}
_USED_INDEXES = {"by_workflow_id", "by_status", "by_temporal_namespace_division"}


@asynccontextmanager
async def dev_server(settings: Settings, *, usual_ports: bool = True) -> AsyncIterator[Settings]:
    """Run it, and yield `settings` with its addresses. The data folder's lock must be held."""
    folder = settings.folder
    binary = await temporal_binary()
    database = folder.path / "temporal.db"
    await asyncio.to_thread(_end_leftovers, database)
    await asyncio.to_thread(_remove_if_half_made, database)
    # Temporal's database remembers its address, and so do the links that people have been sent.
    last = folder.read("temporal.ports") or ("7233 8233" if usual_ports else "0 0")
    port, ui_port = free_ports(*map(int, last.split()))
    folder.write("temporal.ports", f"{port} {ui_port}")
    command = [str(binary.absolute()), "server", "start-dev", f"--ip={LOOPBACK}", f"--port={port}"]
    # Temporal puts the name in a URI as it is, so the folder, which may hold a # or a %, stays out of it.
    command += [f"--ui-port={ui_port}", f"{_DATABASE}{database.name}"]
    log = folder.path / "temporal.log"
    with log.open("wb") as output:
        supervisor = subprocess.Popen(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("supervisor.py")), *command, *TUNING],
            cwd=folder.path,
            env=_GO_RUNTIME | dict(os.environ),
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,  # Ctrl-C must stop the worker first.
        )
    try:
        await _until_ready(f"{LOOPBACK}:{port}", supervisor, log)
        await asyncio.to_thread(_drop_unused_indexes, database)
        ui_url = f"http://{LOOPBACK}:{ui_port}"
        yield dataclasses.replace(
            settings,
            temporal_address=f"{LOOPBACK}:{port}",
            temporal_ui_url=ui_url,
            own_temporal=True,
            temporal_file=folder.path / "temporal.db",
        )
    finally:
        # Not `communicate`: a child that a user's code forked may hold the pipe open too.
        _end(supervisor.pid)
        supervisor.communicate()


def _end(pid: int) -> None:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        children = parent.children()
        for process in (parent, *children):
            with suppress(psutil.Error):
                process.kill()
        deadline = time.monotonic() + 10
        for child in children:
            with suppress(psutil.Error):
                while child.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                    time.sleep(0.01)


def _end_leftovers(database: Path) -> None:
    """End a server that still has this folder's database open because its supervisor was killed along with us."""
    for process in psutil.process_iter(["cmdline"]):
        words = process.info["cmdline"] or ()
        if "start-dev" in words:
            with suppress(psutil.Error, OSError):
                names = [word.removeprefix(_DATABASE) for word in words if word.startswith(_DATABASE)]
                if any(Path(process.cwd(), name).resolve() == database.resolve() for name in names):
                    _end(process.pid)


def _remove_if_half_made(database: Path) -> None:
    """Temporal makes its tables only where there is no file, so it could never finish what a first start left.

    Namespaces are added after the last table, and no workflow can be without one.
    """
    if not database.exists():
        return
    try:
        with closing(sqlite3.connect(database)) as connection:
            if connection.execute("SELECT 1 FROM namespaces LIMIT 1").fetchall():
                return
    except sqlite3.Error as error:
        if "no such table" not in str(error):
            return
    for suffix in ("-journal", "-wal", "-shm", ""):
        Path(f"{database}{suffix}").unlink(missing_ok=True)


def _drop_unused_indexes(database: Path) -> None:
    """Temporal indexes some fifty search attributes that we never set, which is half of what it writes for a request.

    A search by one of them still works, by reading the rows.
    """
    listed = "SELECT name FROM sqlite_master WHERE tbl_name IN ('executions_visibility', 'custom_search_attributes') "
    with closing(sqlite3.connect(database, timeout=30, isolation_level=None)) as connection:
        found = connection.execute(listed + "AND type = 'index' AND name GLOB 'by_*'").fetchall()
        if unused := {name for (name,) in found} - _USED_INDEXES:
            drops = "".join(f'DROP INDEX "{name}";' for name in unused)
            connection.executescript(f"BEGIN IMMEDIATE; {drops} COMMIT;")


async def _until_ready(address: str, supervisor: "subprocess.Popen[bytes]", log: Path) -> None:
    deadline = time.monotonic() + 120
    while supervisor.poll() is None and time.monotonic() < deadline:
        # Its own word, so another server on the port cannot fool us.
        if "Server:" in log.read_text("utf-8", "replace"):
            with suppress(RuntimeError, RPCError):
                client = await Client.connect(address)
                await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace="default"))
                return
        await asyncio.sleep(0.05)
    raise Unavailable(
        f"Temporal's dev server did not start. Its log, {log}, ends: {log.read_text('utf-8', 'replace')[-500:]}"
    )

"""A backup: one SQLite file with every table, whichever database it came from, and a seal that shows any damage."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime
from pathlib import Path

import aiosqlite
from sqlalchemy.ext.asyncio import create_async_engine

from handraise.core.errors import Conflict, Invalid
from handraise.store import sqlite_driver
from handraise.store.database import ENGINE_OPTIONS, Store
from handraise.store.maintenance.access import snapshot
from handraise.store.migrate import is_current, upgrade
from handraise.store.transaction import Reader, Transaction

# SQLite reads only the pages that it needs, so the seal can follow them: the time, and a SHA-256 of all before it.
_MAGIC = b"handraise backup"
_TIME, _DIGEST = len("2026-01-01T00:00:00.000000+00:00"), 32
_SEAL = len(_MAGIC) + _TIME + _DIGEST


def _digest(path: Path, size: int) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while size > 0 and (chunk := file.read(min(size, 1 << 20))):
            digest.update(chunk)
            size -= len(chunk)
    return digest.digest()


@asynccontextmanager
async def _opened(path: Path, mode: str) -> AsyncIterator[Store]:
    async def connect() -> aiosqlite.Connection:
        return await sqlite_driver.connect(f"{path.resolve().as_uri()}?{mode}", uri=True, isolation_level=None)

    engine = create_async_engine("sqlite+aiosqlite://", async_creator=connect, **ENGINE_OPTIONS)
    try:
        yield Store(engine, shared=False)
    finally:
        await engine.dispose()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A file that only its owner can read, which takes the name `path` once it is whole."""
    if os.path.lexists(path):
        raise Conflict(f"{path} is already there, and a backup never overwrites. Give another name.")
    try:
        handle, name = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
        try:
            yield Path(name)
            os.fsync(handle)
            Path(name).replace(path)
        finally:
            os.close(handle)
            Path(name).unlink(missing_ok=True)
    except OSError as error:
        raise Invalid(f"{path} cannot be written: {error.strerror}.") from None


@asynccontextmanager
async def writing(path: Path, taken_at: datetime) -> AsyncIterator[Transaction]:
    """Empty tables to fill."""
    with _draft_of(path) as draft:
        async with _opened(draft, "mode=rw") as store, store.write() as tx:
            await upgrade(tx)
            yield tx
        with draft.open("ab") as file:
            file.write(_MAGIC + taken_at.isoformat(timespec="microseconds").encode())
            file.flush()
            file.write(_digest(draft, file.tell()))


def _taken_at(path: Path) -> datetime:
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            file.seek(max(size - _SEAL, 0))
            seal = file.read()
    except OSError as error:
        raise Invalid(f"{path} cannot be read: {error.strerror}.") from None
    if not seal.startswith(_MAGIC):
        raise Invalid(f"{path} is not a whole file from `handraise data backup`. If it is compressed, unpack it first.")
    if seal[-_DIGEST:] != _digest(path, size - _DIGEST):
        raise Invalid(f"{path} is damaged: it has changed since it was written. Use another copy.")
    return datetime.fromisoformat(seal[len(_MAGIC) : -_DIGEST].decode())


@asynccontextmanager
async def reading(path: Path) -> AsyncIterator[tuple[Reader, datetime]]:
    """Its rows in this version's format, and when it was taken. The file stays as it is."""
    taken_at = _taken_at(path)
    async with _opened(path, "immutable=1") as store, snapshot(store) as db:
        if await is_current(db, "The backup"):
            yield db, taken_at
            return
    with tempfile.TemporaryDirectory() as folder:
        async with _opened(shutil.copyfile(path, Path(folder, "older")), "mode=rw") as store, store.write() as tx:
            await upgrade(tx)
            yield tx, taken_at

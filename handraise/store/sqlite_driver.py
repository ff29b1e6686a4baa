"""aiosqlite, with one trip to its thread for a statement, and none for one that is marked `ONE_ROW`.

It would make four: to open a cursor, execute, fetch and close. Each costs more than a small statement itself does.
"""

import asyncio
import sqlite3
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import aiosqlite
from aiosqlite.context import contextmanager

ONE_ROW = "/* one row */"
"""After a statement's first word. See `transaction.one_row`."""
_FIRST_ROWS = 64
"""Rows that come back with the statement. The rest wait to be fetched, so that a table can still be streamed."""


class _Cursor(aiosqlite.Cursor):
    _conn: "_Connection"
    _rows: list[Any]
    _has_more = False

    async def execute(self, sql: str, parameters: Iterable[Any] | None = None) -> "_Cursor":
        self._has_more = True  # If this is cancelled, the statement still runs, and must be closed.
        run = self._conn.run_here if self._conn.cannot_wait(sql) else self._conn._execute
        self._rows = await run(lambda: self._cursor.execute(sql, parameters or ()).fetchmany(_FIRST_ROWS))  # type: ignore[arg-type]
        self._has_more = len(self._rows) == _FIRST_ROWS
        return self

    async def fetchone(self) -> Any:
        return next(iter(await self.fetchmany(1)), None)

    async def fetchmany(self, size: int | None = None) -> list[Any]:
        size = size or self.arraysize
        rows, self._rows = self._rows[:size], self._rows[size:]
        return [*rows, *await super().fetchmany(size - len(rows))] if self._has_more and len(rows) < size else rows

    async def fetchall(self) -> list[Any]:
        rows, self._rows = self._rows, []
        return [*rows, *await super().fetchall()] if self._has_more else rows

    async def close(self) -> None:
        if self._has_more:  # SQLite has let go of a statement that gave its last row.
            await super().close()


class _Connection(aiosqlite.Connection):
    _is_idle = False
    """Its thread is known to have nothing to do. A call that was cancelled may still be running there."""
    _run_here = 0

    async def _execute(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        self._is_idle = False
        result = await super()._execute(fn, *args, **kwargs)  # type: ignore[no-untyped-call]
        self._is_idle = True
        return result

    def cannot_wait(self, sql: str) -> bool:
        """In WAL mode a read waits for no writer. A transaction has its lock from the start, and syncs at its end."""
        verb, _, rest = sql.partition(" ")
        return rest.startswith(ONE_ROW) and self._is_idle and (verb == "SELECT" or self.in_transaction)

    async def run_here(self, fn: Callable[[], Any]) -> Any:
        self._run_here += 1
        if self._run_here % 16 == 0:  # So that a long row of these holds up no other task.
            await asyncio.sleep(0)
        return fn()

    @contextmanager
    async def cursor(self) -> aiosqlite.Cursor:
        return _Cursor(self, self._conn.cursor())

    async def rollback(self) -> None:
        if self.in_transaction:
            await super().rollback()


def connect(*given: Any, **named: Any) -> aiosqlite.Connection:
    """Takes what `sqlite3.connect` does."""
    connection = _Connection(partial(sqlite3.connect, *given, **named | {"check_same_thread": False}), _FIRST_ROWS)
    connection._thread.daemon = True  # As SQLAlchemy has it, so that a connection left open cannot hold up an exit.
    return connection

import asyncio
import threading

import pytest
from sqlalchemy import column, event, func, insert, select, table, text

from handraise.store.database import bare_store
from handraise.store.transaction import one_row

COUNTING = text("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n LIMIT :rows")


@pytest.mark.parametrize("rows", [0, 1, 63, 64, 65, 200])
async def test_every_row_arrives_once_whether_fetched_or_streamed(folder, rows):
    async with bare_store(folder.database_url) as store, store.read() as db:
        fetched = [row["i"] for row in await db.rows(COUNTING, rows=rows)]
        async with db.connection.stream(COUNTING, {"rows": rows}, execution_options={"yield_per": 50}) as result:
            streamed = [row.i async for row in result]

    assert fetched == streamed == list(range(1, rows + 1))


async def test_only_a_marked_statement_that_needs_no_lock_runs_on_the_event_loop(folder):
    threads = table("threads", column("id"))
    read, write = select(func.thread()), insert(threads).values(id=func.thread()).returning(threads.c.id)
    here = threading.get_ident()
    async with bare_store(folder.database_url) as store:
        event.listen(
            store.engine.sync_engine, "connect", lambda new, _: new.create_function("thread", 0, threading.get_ident)
        )
        async with store.write() as tx:
            await tx.run(text("CREATE TABLE threads (id)"))
            assert await tx.value(one_row(write)) == here
            assert await tx.value(write) != here
        async with store.read() as db:
            assert await db.value(one_row(read)) == here
            assert await db.value(read) != here
            assert await db.value(one_row(write)) != here

            other = asyncio.create_task(asyncio.sleep(0))
            for _ in range(50):
                await db.value(one_row(read))
            assert other.done()

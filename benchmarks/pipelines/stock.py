"""The same steps written plainly, on a Temporal dev server with stock flags and a database file."""

import asyncio
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing
from datetime import timedelta
from pathlib import Path
from typing import Any

from temporalio import activity, workflow

with workflow.unsafe.imports_passed_through():
    from temporalio.client import Client
    from temporalio.testing import WorkflowEnvironment
    from temporalio.worker import Worker

    from handraise.service.binary import temporal_binary
    from pipelines import CERTAINTY, draft, judge


@workflow.defn
class Answer:
    def __init__(self) -> None:
        self.approved = False

    @workflow.signal
    def approve(self) -> None:
        self.approved = True

    @workflow.run
    async def run(self, query: str) -> str:
        text: str = await self._step("draft", query)
        if await self._step("gate", await self._step("judge", query, text)):
            await workflow.wait_condition(lambda: self.approved, timeout=timedelta(hours=24))
        await self._step("record", query, text)
        return text

    async def _step(self, name: str, *args: Any) -> Any:
        return await workflow.execute_activity(name, args=args, start_to_close_timeout=timedelta(minutes=1))


class Stock:
    def __init__(self, client: Client, database: sqlite3.Connection) -> None:
        self.client, self.database = client, database
        self.held: defaultdict[str | None, asyncio.Event] = defaultdict(asyncio.Event)

    @activity.defn
    async def draft(self, query: str) -> str:
        return await draft(query)

    @activity.defn
    async def judge(self, query: str, text: str) -> float:
        return await judge(query, text)

    @activity.defn
    async def gate(self, score: float) -> bool:
        """An activity, because a reviewer has to be told."""
        if score < CERTAINTY:
            self.held[activity.info().workflow_id].set()
        return score < CERTAINTY

    @activity.defn
    async def record(self, query: str, text: str) -> None:
        with self.database:
            self.database.execute("INSERT INTO answers VALUES (?, ?)", (query, text))

    async def ask(self, query: str) -> str:
        return await self.client.execute_workflow(Answer.run, query, id=str(uuid.uuid4()), task_queue="stock")

    async def hold(self) -> Callable[[], Awaitable[str]]:
        handle = await self.client.start_workflow(Answer.run, "unsure", id=str(uuid.uuid4()), task_queue="stock")
        await self.held[handle.id].wait()

        async def approve() -> str:
            await handle.signal(Answer.approve)
            return await handle.result()

        return approve


@asynccontextmanager
async def stock(folder: Path) -> AsyncIterator[Stock]:
    folder.mkdir()
    server = await WorkflowEnvironment.start_local(
        dev_server_existing_path=str(await temporal_binary()),
        dev_server_database_filename=str(folder / "temporal.db"),
        dev_server_log_level="never",
    )
    async with server:
        with closing(sqlite3.connect(folder / "answers.db")) as database:
            database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE answers (query, answer)")
            steps = Stock(server.client, database)
            activities = [steps.draft, steps.judge, steps.gate, steps.record]
            async with Worker(server.client, task_queue="stock", workflows=[Answer], activities=activities):
                yield steps

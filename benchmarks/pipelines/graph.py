"""LangGraph in this process, with its SQLite checkpointer, `interrupt`, and each step saved before the next."""

import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any, TypedDict

from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, interrupt

from pipelines import CERTAINTY, draft, judge


class State(TypedDict, total=False):
    query: str
    text: str
    score: float


class Graph:
    def __init__(self, saver: AsyncSqliteSaver) -> None:
        self.saver = saver
        builder = StateGraph(State).add_sequence([self.draft, self.judge, self.gate, self.record])
        self.graph = builder.add_edge(START, "draft").compile(checkpointer=saver)

    async def draft(self, state: State) -> State:
        return {"text": await draft(state["query"])}

    async def judge(self, state: State) -> State:
        return {"score": await judge(state["query"], state["text"])}

    async def gate(self, state: State) -> None:
        if state["score"] < CERTAINTY:
            interrupt(state["text"])

    async def record(self, state: State) -> None:
        async with self.saver.lock:
            await self.saver.conn.execute("INSERT INTO answers VALUES (?, ?)", (state["query"], state["text"]))
            await self.saver.conn.commit()

    async def _run(self, given: Any, thread: str) -> str:
        state = await self.graph.ainvoke(given, {"configurable": {"thread_id": thread}}, durability="sync")
        return str(state["text"])

    async def ask(self, query: str) -> str:
        return await self._run({"query": query}, str(uuid.uuid4()))

    async def hold(self) -> Callable[[], Awaitable[str]]:
        thread = str(uuid.uuid4())
        await self._run({"query": "unsure"}, thread)
        return lambda: self._run(Command(resume="approve"), thread)


@asynccontextmanager
async def graph(folder: Path) -> AsyncIterator[Graph]:
    folder.mkdir()
    async with AsyncSqliteSaver.from_conn_string(str(folder / "graph.db")) as saver:
        await saver.setup()
        await saver.conn.execute("CREATE TABLE answers (query, answer)")
        yield Graph(saver)

"""The client's calls for evaluations."""

import asyncio
import io
import json
import os
from collections.abc import AsyncIterator, Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from handraise.client.replies import read
from handraise.client.transport import Transport, agent_path, as_json
from handraise.core.errors import Conflict, HandraiseError, Invalid
from handraise.core.evaluation.report import MAX_FILE, PARALLEL, PER_DAY, Evaluation, EvaluationReport
from handraise.core.evaluation.row import EvaluatedRow

FilePath = str | os.PathLike[str]
_LAST_CALLS = 150
"""Seconds to wait for the calls that are under way when an evaluation is stopped."""


def _opened(path: FilePath, stack: ExitStack) -> tuple[str, IO[bytes]]:
    file = Path(path)
    try:
        if file.stat().st_size > MAX_FILE:
            raise Invalid(f"{file} is larger than {MAX_FILE // 1_000_000} MB. Take a random sample of its rows.")
        return file.name, stack.enter_context(file.open("rb"))
    except OSError as error:
        raise Invalid(f"{file} cannot be read: {error.strerror}.") from None


def _as_file(rows: Iterable[Mapping[str, Any]]) -> tuple[str, IO[bytes]]:
    lines = "".join(as_json(row) + "\n" for row in rows)
    return "rows.jsonl", io.BytesIO(lines.encode())


class Evaluations(Transport):
    async def evaluate(
        self,
        agent: str,
        rows: FilePath | Iterable[Mapping[str, Any]],
        *,
        against: int | FilePath | None = None,
        adopt: bool = False,
        fresh: bool = False,
        per_day: int = PER_DAY,
        parallel: int = PARALLEL,
        progress: Callable[[Evaluation], object] | None = None,
    ) -> EvaluationReport:
        """Measure an agent on a table's file, or on dicts with the same keys. `against` is a version or a config.

        Cancelling this stops the evaluation. Calling it again resumes, since no stored call is made twice.
        """
        options: dict[str, int] = {"adopt": adopt, "fresh": fresh, "per_day": per_day, "parallel": parallel}
        with ExitStack() as stack:
            files = {"file": _opened(rows, stack) if isinstance(rows, str | os.PathLike) else _as_file(rows)}
            if isinstance(against, int):
                options["against"] = against
            elif against is not None:
                files["config"] = _opened(against, stack)
            sent = await self.exchange("POST", agent_path(agent, "evaluations"), files=files, params=options)
        evaluation = read(Evaluation, json.loads(sent))
        try:
            while evaluation.state == "running" or evaluation.replaced_by:
                if progress:
                    progress(evaluation)
                evaluation = await self.evaluation(agent, evaluation.replaced_by or evaluation.id, wait=1)
        except asyncio.CancelledError:
            with suppress(HandraiseError):
                await self.stop_evaluation(agent, evaluation.id)
            raise
        if evaluation.report is None:
            raise Conflict(f"Evaluation {evaluation.id} did not finish. {evaluation.error}")
        if progress:
            progress(evaluation)
        return evaluation.report

    async def evaluation(self, agent: str, id: int, *, wait: float = 0) -> Evaluation:
        """Its progress, and its report as soon as it is done."""
        path = agent_path(agent, "evaluations", id)
        return await self.fetch(Evaluation, "GET", path, params={"wait": wait}, person=True, timeout=wait + 30)

    async def evaluations(self, agent: str) -> list[Evaluation]:
        """The agent's evaluations, newest first, without their reports."""
        return await self.listed(agent_path(agent, "evaluations"), Evaluation)

    def evaluated_rows(self, agent: str, id: int) -> AsyncIterator[EvaluatedRow]:
        """Each row with its results, in the file's order."""
        return self.pages(agent_path(agent, "evaluations", id, "rows"), EvaluatedRow, limit=500)

    async def evaluation_page(self, agent: str, id: int) -> str:
        """The report as one HTML page."""
        return await self.exchange("GET", agent_path(agent, "evaluations", id, "page"))

    async def stop_evaluation(self, agent: str, id: int) -> None:
        """Stop an evaluation. Returns once the calls that were under way are stored."""
        path = agent_path(agent, "evaluations", id, "stop")
        await self.call("POST", path, params={"wait": _LAST_CALLS}, person=True, timeout=_LAST_CALLS + 30)

    async def remove_evaluation(self, agent: str, id: int) -> None:
        """Erase an evaluation, with its rows and stored calls."""
        await self.call("DELETE", agent_path(agent, "evaluations", id), person=True, timeout=120)

    async def set_up_digest(self, agent: str) -> str:
        """A digest that changes whenever the agent may draft, judge or gate differently."""
        return str((await self.call("GET", agent_path(agent, "set-up"), timeout=60))["digest"])

    async def unadopt(self, agent: str) -> int:
        """Take back every adopted row. Returns how many there were."""
        return int((await self.call("DELETE", agent_path(agent, "adopted"), person=True))["removed"])

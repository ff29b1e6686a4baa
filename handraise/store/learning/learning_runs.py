"""Learning runs, and the grades that they give. A grade that is here is never paid for again."""

from typing import Any

from sqlalchemy import RowMapping, delete, select, update

from handraise.core.errors import NotFound
from handraise.core.learning.candidate import Work
from handraise.core.learning.example import KeptCase
from handraise.core.learning.report import Grade, RunFacts, RunOutcome, Trigger
from handraise.core.page import Page
from handraise.store.paging import page_by
from handraise.store.tables.learning import cases, grades, learning_runs
from handraise.store.transaction import Reader, Transaction, now

_c = learning_runs.c


class LearningRunRow(RunFacts):
    workflow: str
    work: Work | None


async def add(
    tx: Transaction, agent: str, key: str, *, workflow: str, trigger: Trigger, started_by: str
) -> LearningRunRow:
    """The same key twice is one run."""
    start = {"trigger": trigger, "started_by": started_by, "started_at": now()}
    await tx.insert_new(
        learning_runs, agent=agent, key=key, workflow=workflow, outcome="running", summary="It is running.", **start
    )
    return LearningRunRow.model_validate(await tx.row(select(learning_runs).where(_c.key == key)))


async def by_key(db: Reader, key: str) -> LearningRunRow | None:
    row = await db.row(select(learning_runs).where(_c.key == key))
    return None if row is None else LearningRunRow.model_validate(row)


async def get(db: Reader, id: int, agent: str | None = None) -> LearningRunRow:
    row = await db.row(select(learning_runs).where(_c.id == id))
    if row is None or agent not in (None, row["agent"]):
        raise NotFound(f"The agent {agent!r} has no learning run {id}.")
    return LearningRunRow.model_validate(row)


async def listed(db: Reader, agent: str, cursor: str | None, limit: int) -> Page[LearningRunRow]:
    query = select(learning_runs).where(_c.agent == agent)
    return await page_by(db, query, _c.id, LearningRunRow.model_validate, cursor, limit)


async def keep_work(tx: Transaction, id: int, work: Work, **changes: Any) -> Work:
    work = work.model_copy(update=changes)
    await tx.run(update(learning_runs).where(_c.id == id).values(work=work.model_dump(exclude_defaults=True)))
    return work


async def finish(tx: Transaction, run: LearningRunRow, outcome: RunOutcome, summary: str) -> None:
    """The first ending stands."""
    running = update(learning_runs).where(_c.id == run.id, _c.outcome == "running")
    if await tx.run(running.values(outcome=outcome, summary=summary, finished_at=now())):
        data = {"run": run.id, "outcome": outcome, "version": run.work and run.work.version, "summary": summary}
        tx.emit("learning.finished", agent=run.agent, actor=run.started_by, data=data)


async def graded(db: Reader, run: int, behaviour: str) -> dict[str, RowMapping]:
    rows = await db.rows(select(grades).where(grades.c.run == run, grades.c.behaviour == behaviour))
    return {row["case"]: row for row in rows}


async def keep_grade(tx: Transaction, run: int, behaviour: str, case: KeptCase, grade: Grade) -> None:
    """A case whose request has been erased meanwhile leaves no grade."""
    if case.request is None or await tx.value(select(cases.c.id).where(cases.c.id == int(case.id)).with_for_update()):
        about = {"case": case.id, "request": case.request, "must_pass": case.must_pass, "query": case.query}
        await tx.insert_new(grades, run=run, behaviour=behaviour, grade=grade.model_dump(), **about)


async def clear_grades(tx: Transaction, run: int) -> None:
    await tx.run(delete(grades).where(grades.c.run == run))

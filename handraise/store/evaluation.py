"""Evaluations, their rows, and the model calls that they paid for."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import bindparam, delete, func, insert, select, update

from handraise.core.errors import NotFound
from handraise.core.evaluation.report import Evaluation, EvaluationOptions, SetUp, State
from handraise.core.evaluation.row import EvaluatedRow, RowResult
from handraise.core.page import Page
from handraise.core.step import Step
from handraise.store.maintenance import removals
from handraise.store.paging import page_by
from handraise.store.tables.evaluation import evaluation_calls, evaluation_rows, evaluations
from handraise.store.transaction import Reader, Transaction, now

_e, _r = evaluations.c, evaluation_rows.c
_STATE = select(_e.state).where(_e.id == bindparam("id"))


class EvaluationRow(Evaluation):
    workflow: str
    options: EvaluationOptions
    set_ups: list[SetUp]
    digest: str | None = None

    def shown(self) -> Evaluation:
        return Evaluation.model_validate(vars(self))


async def add(tx: Transaction, **values: Any) -> int:
    begun = {"state": "running", "created_at": now(), "columns": [], "rows": 0, "done": 0}
    return int(await tx.value(insert(evaluations).returning(_e.id), **begun, **values))


async def get(db: Reader, id: int, agent: str | None = None) -> EvaluationRow:
    row = await db.row(select(evaluations).where(_e.id == id))
    if row is None or agent not in (None, row["agent"]):
        raise NotFound(f"There is no evaluation {id}.")
    return EvaluationRow.model_validate(row)


async def is_running(db: Reader, id: int) -> bool:
    return bool(await db.value(_STATE, id=id) == "running")


async def listed(db: Reader, agent: str, cursor: str | None, limit: int) -> Page[Evaluation]:
    """Newest first, without their reports."""
    query = select(*(_e[name] for name in Evaluation.model_fields if name != "report")).where(_e.agent == agent)
    return await page_by(db, query, _e.id, Evaluation.model_validate, cursor, limit)


async def change(tx: Transaction, id: int, **values: Any) -> bool:
    """Whether it was still running. One that has ended stays as it is."""
    return await tx.run(update(evaluations).where(_e.id == id, _e.state == "running").values(values)) == 1


async def end(tx: Transaction, id: int, state: State, error: str) -> None:
    await change(tx, id, state=state, error=error)


async def take_over(tx: Transaction, id: int, agent: str, digest: str) -> None:
    """Stop what is still running on the same rows, so that the two never pay for the same call."""
    await tx.lock(f"evaluations:{agent}")
    alike = _e.agent == agent, _e.digest == digest, _e.state == "running"
    values = {"state": "stopped", "replaced_by": id, "error": f"Evaluation {id} took over."}
    await tx.run(update(evaluations).where(*alike).values(values))


async def last_alike(db: Reader, agent: str, digest: str) -> EvaluationRow | None:
    id = await db.value(select(func.max(_e.id)).where(_e.agent == agent, _e.digest == digest))
    return None if id is None else await get(db, id)


async def last_stopped_workflow(db: Reader, of: EvaluationRow) -> str | None:
    alike = _e.agent == of.agent, _e.digest == of.digest, _e.state == "stopped", _e.id != of.id
    workflow: str | None = await db.value(select(_e.workflow).where(*alike).order_by(_e.id.desc()).limit(1))
    return workflow


async def remove(tx: Transaction, id: int) -> None:
    await removals.remove(tx, evaluations, id)


async def remove_oldest(tx: Transaction, cutoff: datetime) -> bool:
    """Whether there was one from before `cutoff`."""
    oldest = select(func.min(_e.id)).where(_e.created_at < cutoff).scalar_subquery()
    return await tx.run(delete(evaluations).where(_e.id == oldest)) == 1


async def add_rows(tx: Transaction, id: int, rows: Sequence[EvaluatedRow]) -> None:
    await tx.connection.execute(insert(evaluation_rows), [{"evaluation": id, "code": "", **vars(row)} for row in rows])


async def rows(
    db: Reader, id: int, cursor: str | None, limit: int, *, not_run_with: str | None = None
) -> Page[EvaluatedRow]:
    query = select(evaluation_rows).where(_r.evaluation == id)
    if not_run_with is not None:
        query = query.where(_r.code != not_run_with)
    return await page_by(db, query, _r.number, EvaluatedRow.model_validate, cursor or None, limit, oldest_first=True)


async def some_rows(db: Reader, id: int, numbers: Collection[int]) -> dict[int, EvaluatedRow]:
    found = await db.rows(select(evaluation_rows).where(_r.evaluation == id, _r.number.in_(numbers)))
    return {row["number"]: EvaluatedRow.model_validate(row) for row in found}


async def count_run_with(db: Reader, id: int, code: str) -> int:
    return int(await db.value(select(func.count()).where(_r.evaluation == id, _r.code == code)))


async def keep_results(tx: Transaction, id: int, code: str, results: Mapping[int, Sequence[RowResult]]) -> None:
    values = [
        {"at": number, "code": code, "results": [result.model_dump(exclude_defaults=True) for result in each]}
        for number, each in results.items()
    ]
    if values:
        await tx.connection.execute(
            update(evaluation_rows).where(_r.evaluation == id, _r.number == bindparam("at")), values
        )


async def find_calls(db: Reader, keys: Collection[str]) -> dict[str, Step]:
    found = await db.rows(select(evaluation_calls).where(evaluation_calls.c.key.in_(keys)))
    return {row["key"]: Step.model_validate(row["step"]) for row in found}


async def keep_calls(tx: Transaction, id: int, calls: Mapping[str, Step]) -> None:
    """Of two results for one key, the first stays."""
    values = [{"key": key, "evaluation": id, "step": step.stored()} for key, step in sorted(calls.items())]
    await tx.connection.execute(tx.insert_unless_there(evaluation_calls), values)


async def forget_calls(tx: Transaction, agent: str) -> None:
    its = select(_e.id).where(_e.agent == agent)
    await tx.run(delete(evaluation_calls).where(evaluation_calls.c.evaluation.in_(its)))

"""A learning run as a person reads it."""

from datetime import timedelta

from handraise.core.learning.candidate import Work
from handraise.core.learning.report import Blame, CaseResult, Grade, Report
from handraise.core.learning.spans import members
from handraise.runtime.backend import Backend
from handraise.store.learning import examples, learning_runs, lessons, policies, spending
from handraise.store.learning.learning_runs import LearningRunRow
from handraise.store.transaction import Reader

_TIME_TO_START = timedelta(minutes=1)
_LEFT_AS = {"promoted": "active", "waiting": "candidate", "proving": "proving"}
"""The status in which each outcome leaves the run's version."""
_IN_THE_PAST = {
    " is active.": " went live.",
    " is live in ": " went live in ",
    " stays active.": " stayed active.",
    " waits for a person ": " waited for a person ",
    " wait behind it.": " waited behind it.",
    " has no proven threshold yet.": " had no proven threshold.",
    " keeps serving until ": " was to keep serving until ",
}
_BECAME = {
    "candidate": "has been waiting for a person",
    "proving": "has been waiting for spot checks",
    "retired": "has been replaced",
    "rolled_back": "has been rolled back",
    "superseded": "has been superseded",
    "discarded": "has been discarded",
}


async def report(backend: Backend, run: LearningRunRow, wait: float = 0) -> Report:
    """As soon as the run has ended, or when the wait does."""
    if run.outcome == "running":
        run = await _waited_for(backend, run, wait)
    async with backend.store.read() as db:
        found = await _findings(backend, db, run, run.work) if run.work else {}
        found |= await _as_things_stand(db, run, run.work) if run.work else {}
        usage = await spending.of_run(db, run.id)
    return Report.model_validate(vars(run) | found | {"usage": usage})


async def _waited_for(backend: Backend, run: LearningRunRow, wait: float) -> LearningRunRow:
    await backend.engine.wait_for_end(run.workflow, wait)
    is_gone = await backend.engine.is_gone(run.workflow, starts_by=run.started_at + _TIME_TO_START)
    async with backend.store.write() as tx:
        if is_gone:
            await learning_runs.finish(tx, run, "error", "Its workflow ended in Temporal before the run did.")
        return await learning_runs.get(tx, run.id)


async def _as_things_stand(db: Reader, run: LearningRunRow, work: Work) -> dict[str, object]:
    """A summary speaks of the moment when its run ended, and versions move on."""
    active = await policies.active_version(db, run.agent)
    status = (await policies.get(db, run.agent, work.version)).status if work.version else None
    left_as = _LEFT_AS.get(run.outcome)
    if run.outcome == "running" or (status == left_as if left_as else active == work.base):
        return {"version_status": status}
    summary = run.summary
    for present, past in _IN_THE_PAST.items():
        summary = summary.replace(present, past)
    if left_as and status and status != "active":
        summary += f" Version {work.version} {_BECAME[status]} since."
    return {"version_status": status, "summary": f"{summary} The active version is now {active}."}


async def _findings(backend: Backend, db: Reader, run: LearningRunRow, work: Work) -> dict[str, object]:
    base = await backend.policy(db, run.agent, work.base)
    candidate = await backend.policy(db, run.agent, work.version) if work.version else work.candidate(base)
    blamed = {item.id: item for item in await examples.some(db, run.agent, [b.example for b in work.blamed[:1000]])}
    return work.model_dump(include={"base", "version", "threshold", "suggestions", "notes"}) | {
        "examples_added": len(members(candidate.examples) - members(base.examples)) if work.version else 0,
        "lessons_added": await lessons.only_in(db, candidate, base),
        "lessons_removed": await lessons.only_in(db, base, candidate),
        "cases": await _cases(db, run.id, work, *work.checked) if work.checked else [],
        "blamed": [Blame(example=blamed.get(b.example), case=b.case, reason=b.reason) for b in work.blamed[:1000]],
    }


async def _cases(db: Reader, run: int, work: Work, base: str, candidate: str) -> list[CaseResult]:
    """Those that block come first."""
    earlier, results = await learning_runs.graded(db, run, base), []
    for id, row in (await learning_runs.graded(db, run, candidate)).items():
        if id in earlier:
            before, after = Grade.model_validate(earlier[id]["grade"]), Grade.model_validate(row["grade"])
            blocks = id in work.blocked_by if work.activation else after.blocks(before, must_pass=row["must_pass"])
            results.append(CaseResult.model_validate({**row, "before": before, "after": after, "blocks": blocks}))
    return sorted(
        results, key=lambda result: (not result.blocks, result.case.isdecimal(), len(result.case), result.case)
    )

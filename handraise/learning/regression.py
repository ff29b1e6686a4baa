"""The regression check: grading a candidate on every case, and finding the examples that break one."""

from collections.abc import Collection, Sequence

from handraise.core.errors import ModelFailure
from handraise.core.learning.blame import culprits
from handraise.core.learning.candidate import OWN, Blamed
from handraise.core.learning.example import KeptCase
from handraise.core.learning.policy import Policy
from handraise.core.learning.report import Grade
from handraise.learning.grading import grade, is_blind
from handraise.learning.lifecycle import usable_cases
from handraise.learning.run import LearningRun, each
from handraise.store.learning import learning_runs


async def grades(run: LearningRun, policy: Policy, cases: Sequence[KeptCase], *, key: str = "") -> dict[str, Grade]:
    store, behaviour = run.backend.store, key or policy.behaviour()
    async with store.read() as db:
        graded = await learning_runs.graded(db, run.id, behaviour)
    found = {id: Grade.model_validate(row["grade"]) for id, row in graded.items()}

    async def one(case: KeptCase) -> None:
        found[case.id] = await grade(run.pipeline, policy, case)
        if found[case.id].draft is None and policy is not run.base:
            await _require_working_model(run, case)
        async with store.write() as tx:
            await learning_runs.keep_grade(tx, run.id, behaviour, case, found[case.id])

    await each([case for case in cases if case.id not in found], one)
    return found


async def _require_working_model(run: LearningRun, case: KeptCase) -> None:
    """A refused key or a spent quota fails the active version too, and says nothing about what was learned."""
    if (active := await grade(run.pipeline, run.base, case)).draft is None:
        raise ModelFailure(f"Case {case.id} got no draft from the active version either. {active.reason}")


async def _cases(run: LearningRun) -> list[KeptCase]:
    async with run.backend.store.read() as db:
        return await usable_cases(run.backend, db, run.base)


async def check(run: LearningRun) -> bool:
    """The active version is graded afresh too, so that a change in the model is not blamed on an example."""
    base, candidate, cases = run.base, run.candidate(), await _cases(run)
    if candidate.content() == base.content():
        await run.keep(blocked_by=[])
        return True
    before, after = await grades(run, base, cases), await grades(run, candidate, cases)
    blocked_by = [case.id for case in cases if after[case.id].blocks(before[case.id], must_pass=case.must_pass)]
    await run.keep(checked=(base.behaviour(), candidate.behaviour()), blocked_by=blocked_by)

    graded = [
        case for case in cases if base.spec.drafter and not ((base.spec.options or base.spec.schema) and case.expected)
    ]
    for part in ("expected", "hint"):
        if any(getattr(case, part) for case in graded) and is_blind(run.pipeline, base, part):
            fix = f"Give the scorer a parameter `{part}`." if base.spec.scorer else "Give the case `expected`."
            await run.note(f"The judge cannot see a case's `{part}`, so its score does not rest on it. {fix}")
    return not blocked_by


async def blame(run: LearningRun) -> bool:
    """Set aside what breaks each case that blocks. False if nothing does."""
    found = False
    for case in await _cases(run):
        if case.id in run.work.blocked_by:
            found |= await _blame_for(run, case)
    # An earlier attempt at this step may have found them all.
    return found or (run.work.checked is not None and run.work.checked[1] != run.candidate().behaviour())


async def _blame_for(run: LearningRun, case: KeptCase) -> bool:
    before = (await grades(run, run.base, [case]))[case.id]

    async def graded(without: Collection[int]) -> Grade:
        return (await grades(run, run.candidate(without), [case]))[case.id]

    async def passes_without(without: Collection[int]) -> bool:
        return not (await graded(without)).blocks(before, must_pass=case.must_pass)

    if await passes_without(()):  # What was set aside for another case broke this one too.
        return False
    failure, changes = await graded(()), run.work.changes()
    near = await run.pipeline.policies.by_nearness(run.base, case.query, changes - {OWN})
    named = await culprits([*(changes & {OWN}), *near], passes_without)
    reason = "The draft no longer holds the expected answer." if failure.passed else failure.reason
    await run.keep(blamed=[*run.work.blamed, *(Blamed(example=id, case=case.id, reason=reason) for id in named)])
    return bool(named)

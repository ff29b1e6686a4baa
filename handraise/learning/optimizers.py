"""What a candidate holds beside the new examples: a model's lessons, or whatever the user's function proposes."""

import asyncio
from collections.abc import Callable, Collection
from typing import Any

from pydantic import ValidationError

from handraise.core.drafting.model_choice import seconds
from handraise.core.errors import ModelFailure
from handraise.core.fields import describe
from handraise.core.learning.candidate import OWN, Amendment
from handraise.core.learning.example import Example, Lesson
from handraise.core.learning.optimizer import MAX_LESSON, MAX_LESSONS, Material, Proposal
from handraise.core.learning.spans import Spans, members
from handraise.core.text import excerpt, fold
from handraise.learning.run import LearningRun
from handraise.learning.teacher import Change, Teacher
from handraise.models.failures import users_code
from handraise.models.functions import call_function
from handraise.store.learning import counters, examples, learning_runs, lessons, policies
from handraise.store.transaction import Reader, Transaction

_READ_PER_RUN = 50
_MATERIAL = 1000
_OWN_TIME_LIMIT = "1h"


async def propose(run: LearningRun) -> None:
    if function := run.pipeline.models.optimizer(run.agent):
        await _with_function(run, function)
    elif run.backend.config.agent(run.agent).learning.optimizer == "lessons":
        await _with_lessons(run)


async def _latest(db: Reader, agent: str, spans: Spans) -> list[Example]:
    found = await examples.some(db, agent, sorted(members(spans))[-_MATERIAL:])
    return [
        example for example in found if example.shareable and example.state != "withdrawn" and not example.replaced_by
    ]


async def _turned_down(db: Reader, run: LearningRun) -> set[str]:
    """The lessons and system prompts that a person rolled back or discarded, folded."""
    versions = await policies.with_status(db, run.agent, "rolled_back", "discarded")
    theirs = await lessons.some(db, run.agent, list({id for version in versions for id in version.lessons}))
    return {*(fold(lesson.text) for lesson in theirs), *(fold(version.spec.system_prompt) for version in versions)}


async def _keep_lesson(tx: Transaction, run: LearningRun, text: str, sources: Collection[int]) -> int | None:
    """None if a source was withdrawn or erased while the lesson was being written."""
    await counters.lock(tx, run.agent)
    if len(await examples.usable(tx, run.agent, sources)) < len(set(sources)):
        return None
    return await lessons.add(tx, run.agent, " ".join(text.split()), set(sources))


async def _with_lessons(run: LearningRun) -> None:
    """One decision at a time, so that each change is traced to its decision and can be undone alone."""
    store = run.backend.store
    agent = run.backend.config.agent(run.agent)
    teacher = Teacher(run.pipeline, run.agent, agent)
    async with store.read() as db:
        reasoned = [example for example in await _latest(db, run.agent, run.work.new) if example.reasoning.strip()]
        unwanted = await _turned_down(db, run)
    if len(reasoned) > _READ_PER_RUN:
        await run.note(
            f"Lessons were drawn from {_READ_PER_RUN} of the new decisions: corrections, and the latest, first."
        )
    chosen = sorted(reasoned, key=lambda example: (example.decision != "approve", example.id))[-_READ_PER_RUN:]
    for example in sorted(chosen, key=lambda example: example.id):
        if example.id in run.work.read:
            continue
        async with store.read() as db:
            present = await lessons.in_force(db, run.agent, run.candidate().lessons)
        try:
            change = _valid(await teacher.amend(run.base.spec.system_prompt, present, example), present)
        except ModelFailure as failure:
            if failure.retryable:
                raise
            await run.note(f"No lesson was drawn from example {example.id}: {excerpt(failure.message, 300)}")
            continue
        is_known = fold(change.text) in unwanted | {fold(lesson.text) for lesson in present}
        adds_nothing = is_known and change.action != "remove"
        async with store.write() as tx:
            made = [] if adds_nothing else await _amendments(tx, run, change, present, example.id)
            done = {"read": [*run.work.read, example.id], "amendments": [*run.work.amendments, *made]}
            run.work = await learning_runs.keep_work(tx, run.id, run.work, **done)


def _valid(change: Change, present: list[Lesson]) -> Change:
    if change.action in ("amend", "remove") and not 1 <= change.number <= len(present):
        raise ModelFailure(f"the model named lesson {change.number}, and there is none.")
    if change.action in ("add", "amend") and not 0 < len(change.text.strip()) <= MAX_LESSON:
        raise ModelFailure(f"the model's lesson is empty or longer than {MAX_LESSON} characters.")
    if change.action == "add" and len(present) >= MAX_LESSONS:
        raise ModelFailure(f"there are {MAX_LESSONS} lessons already.")
    return change


async def _amendments(
    tx: Transaction, run: LearningRun, change: Change, present: list[Lesson], example: int
) -> list[Amendment]:
    if change.action == "none":
        return []
    old = None if change.action == "add" else present[change.number - 1]
    if old and change.action == "remove":
        return [Amendment(sources=[example], remove=old.id)]
    id = await _keep_lesson(tx, run, change.text, [example, *(old.examples if old else [])])
    return [Amendment(sources=[example], add=id, remove=old and old.id)] if id else []


async def _with_function(run: LearningRun, function: Callable[..., Any]) -> None:
    base, store = run.base, run.backend.store
    async with store.read() as db:
        material = Material(
            agent=run.agent,
            system_prompt=base.spec.system_prompt,
            lessons=await lessons.in_force(db, run.agent, base.lessons),
            new=await _latest(db, run.agent, run.work.new),
            examples=await _latest(db, run.agent, base.examples),
        )
        unwanted = await _turned_down(db, run)
    proposal = await _called(function, material)
    new, known = members(run.work.new), members(run.work.new) | members(base.examples)
    named = {*proposal.leave_out, *(id for lesson in proposal.lessons or [] for id in lesson.examples or [])}
    if strangers := (named - known) | (set(proposal.leave_out) - new):
        raise ModelFailure(f"The optimizer named example {min(strangers)}, which it was not given for that.")

    prompt = None if proposal.system_prompt == base.spec.system_prompt else proposal.system_prompt
    if prompt is not None and fold(prompt) in unwanted:
        prompt = None
        await run.note("The optimizer's system prompt was left out: a person has turned it down before.")
    async with store.write() as tx:
        amendments = []
        if proposal.lessons is not None:
            wanted = {fold(lesson.text): lesson for lesson in proposal.lessons}
            present = {fold(lesson.text): lesson for lesson in material.lessons}
            amendments = [Amendment(sources=[OWN], remove=old.id) for key, old in present.items() if key not in wanted]
            for key, lesson in wanted.items():
                sources = lesson.examples
                if sources is None:
                    sources = [example.id for example in material.new if example.id not in proposal.leave_out]
                is_new = key not in present and key not in unwanted
                if is_new and (id := await _keep_lesson(tx, run, lesson.text, sources)):
                    amendments.append(Amendment(sources=[OWN, *sources], add=id))
        proposed = {"system_prompt": prompt, "left_out": proposal.leave_out, "amendments": amendments}
        run.work = await learning_runs.keep_work(tx, run.id, run.work, **proposed)


async def _called(function: Callable[..., Any], material: Material) -> Proposal:
    try:
        async with asyncio.timeout(seconds(_OWN_TIME_LIMIT)):
            with users_code("The optimizer"):
                result = await call_function(function, material.model_copy(deep=True))
        return Proposal.model_validate({} if result is None else result)
    except TimeoutError:
        raise ModelFailure(f"The optimizer gave no proposal within {_OWN_TIME_LIMIT}.") from None
    except ValidationError as error:
        raise ModelFailure(f"The optimizer's proposal is invalid ({describe(error)}).") from None

"""The one way for a person to put something learned live: promote, go back, or accept a change to the gate.

It goes on top of the config in force, and only as it was checked against the cases as they stand. Where no check
holds, a run makes one and then activates.
"""

from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict
from handraise.core.learning.candidate import Work
from handraise.core.learning.example import KeptCase
from handraise.core.learning.policy import Activating, Activation, Diff, Policy, PolicyVersion
from handraise.core.text import counted, excerpt
from handraise.learning import reports, triggers, versions
from handraise.learning.examples import digest
from handraise.learning.lifecycle import check_holds, usable_cases
from handraise.runtime.backend import Backend
from handraise.store.learning import counters, learning_runs, policies
from handraise.store.learning.learning_runs import LearningRunRow
from handraise.store.learning.policies import PolicyRow
from handraise.store.transaction import Reader, Transaction

_NAMED = 10


async def _source(db: Reader, active: PolicyRow, version: int | None) -> PolicyRow:
    """With no version, the last one before `active` that had learned something else."""
    agent = active.agent
    if version is None:
        config, source = await policies.configured(db, agent), active
        while source.under(config).holds_the_same(active):
            if source.base is None:
                raise Conflict(f"Version {active.version} holds nothing learned that a rollback could undo.")
            source = await policies.get(db, agent, source.base)
        return source
    source = await policies.get(db, agent, version)
    if source.status in ("superseded", "discarded"):
        raise Conflict(
            f"Version {version} was {source.status} before it went live, so its check no longer holds. "
            f"Run `handraise learn {agent}` for a new candidate."
        )
    return source


async def preview(db: Reader, agent: str, version: int | None) -> Diff:
    """What activating a version, or rolling back, would change."""
    active = await policies.get(db, agent)
    source = await _source(db, active, version)
    content = source.under(await policies.configured(db, agent))
    return await versions.diff(db, active, Policy(**vars(content), agent=agent, version=source.version))


async def activate(
    backend: Backend, agent: str, version: int | None, who: Identity, asked: Activating, wait: float
) -> PolicyVersion:
    """Promote or go back. With no version, undo the last thing that was learned."""
    async with backend.store.write() as tx:
        await backend.hold_config(tx)
        await counters.lock(tx, agent)
        active = await policies.get(tx, agent)
        if asked.active not in (None, active.version):
            raise Conflict(f"Version {active.version} has become active since you looked. Look again.")
        source = await _source(tx, active, version)
        content = source.under(await policies.configured(tx, agent))
        if content.holds_the_same(active):
            return await versions.shown(tx, active)
        promotes = version not in (None, active.base) and source.status != "retired"
        if promotes and asked.force:
            raise Conflict("A promotion cannot be forced. To pass over a case, remove it.")
        did = "promoted" if promotes else "rolled back to"
        reason = asked.reason or f"{who.name} {did} version {source.version}."
        wanted = Activation(content=content, source=source.version, reason=reason, promotes=promotes)
        cases = await usable_cases(backend, tx, active)
        # With nothing learned it is the config alone, which no case holds back.
        if asked.force or not content.has_learned or await check_holds(tx, source, cases):
            cases = []
        begun = await _begin(backend, tx, active, wanted, who, cases)
    return await _finished(backend, begun, wait)


async def accept(backend: Backend, agent: str, id: str, who: Identity, wait: float) -> PolicyVersion:
    async with backend.store.read() as db:
        activations = (await counters.read(db, agent)).activations
    suggestion = next((found for found in await versions.suggestions(backend, agent) if found.id == id), None)
    if suggestion is None:
        raise Conflict(f"The decisions do not suggest {excerpt(id)!r} now. List the suggestions again.")
    async with backend.store.write() as tx:
        await backend.hold_config(tx)
        if (await counters.lock(tx, agent)).activations != activations:
            raise Conflict("The active version has just changed. List the suggestions again.")
        active = await policies.get(tx, agent)
        content = versions.with_suggestion(active, await policies.configured(tx, agent), suggestion)
        wanted = Activation(content=content, reason=f"{who.name} accepted {suggestion.id}. {suggestion.reason}")
        # A case passes by its score, so a topic cannot make one fail.
        cases = await usable_cases(backend, tx, active) if suggestion.kind == "threshold" else []
        begun = await _begin(backend, tx, active, wanted, who, cases)
    return await _finished(backend, begun, wait)


def counting(wanted: Activation, cases: list[KeptCase]) -> list[KeptCase]:
    return [case for case in cases if wanted.promotes or case.must_pass]


async def _begin(
    backend: Backend, tx: Transaction, active: PolicyRow, wanted: Activation, who: Identity, cases: list[KeptCase]
) -> PolicyVersion | LearningRunRow:
    """The version, now active, or else the run that is to check it first."""
    if not counting(wanted, cases):
        return await versions.shown(tx, await _go_live(backend, tx, active, wanted, who.name))
    run = await triggers.add_run(backend, tx, active.agent, who)
    activations = (await counters.read(tx, active.agent)).activations
    work = Work(base=active.version, activations=activations, cases="", inputs="", proposes=False, activation=wanted)
    await learning_runs.keep_work(tx, run.id, work)
    return run


async def _finished(backend: Backend, begun: PolicyVersion | LearningRunRow, wait: float) -> PolicyVersion:
    if isinstance(begun, PolicyVersion):
        return begun
    await backend.engine.start_now("activation", begun.id, id=begun.workflow, what="the run")
    report = await reports.report(backend, begun, wait)
    if report.outcome == "running":
        said = f"Run {report.id} is still checking it against the cases, and makes it active if it passes."
        raise Conflict(said, run=report.id, checking=True)
    if report.outcome != "promoted":
        raise report.refusal()
    async with backend.store.read() as db:
        return await versions.shown(db, await policies.get(db, report.agent, report.version))


async def _go_live(backend: Backend, tx: Transaction, active: PolicyRow, wanted: Activation, actor: str) -> PolicyRow:
    agent, policy = active.agent, None
    if wanted.source is not None:
        policy = await policies.get(tx, agent, wanted.source)
    if policy is None or not policy.holds_the_same(wanted.content):  # The config has changed since it was made.
        base = wanted.source or active.version
        policy = await policies.add(tx, agent, wanted.content, actor=actor, reason=wanted.reason, base=base)
    policy = await policies.activate(tx, policy, actor, wanted.reason, like=wanted.source)
    if policy.spec.gate.max_error is not None:
        tx.afterwards.append(lambda: triggers.nudge(backend, agent, "proof"))
    return policy


async def begin_check(backend: Backend, id: int) -> list[KeptCase]:
    """The cases to run. Grades that an earlier attempt gave are kept, unless what they rest on has changed."""
    async with backend.store.write() as tx:
        run = await learning_runs.get(tx, id)
        assert run.work is not None and run.work.activation is not None
        count = await counters.lock(tx, run.agent)
        cases = await usable_cases(backend, tx, await backend.policy(tx, run.agent, run.work.base))
        if (run.work.cases, run.work.withdrawals) != (digest(cases), count.withdrawals):
            await learning_runs.clear_grades(tx, id)
            await learning_runs.keep_work(tx, id, run.work, cases=digest(cases), withdrawals=count.withdrawals)
        return counting(run.work.activation, cases)


async def settle(backend: Backend, id: int, failed: list[KeptCase]) -> bool:
    """Activate what was checked, or say why not. False if the cases or the examples have changed meanwhile."""
    async with backend.store.write() as tx:
        await backend.hold_config(tx)
        count = await counters.lock(tx, (await learning_runs.get(tx, id)).agent)
        run = await learning_runs.get(tx, id)
        work, active = run.work, await policies.get(tx, run.agent)
        assert work is not None and work.activation is not None
        wanted = work.activation
        if run.outcome != "running":
            return True
        source = await policies.get(tx, run.agent, wanted.source)
        stays = f"Version {active.version} stays active."
        if count.activations != work.activations or source.status == "superseded":
            await learning_runs.finish(
                tx, run, "error", f"The versions changed during the check, so look again. {stays}"
            )
        elif (digest(await usable_cases(backend, tx, active)), count.withdrawals) != (work.cases, work.withdrawals):
            return False
        elif failed:
            await learning_runs.keep_work(tx, id, work, blocked_by=[case.id for case in failed])
            await learning_runs.finish(tx, run, "failed", f"{_failure(wanted, failed)} {stays}")
        else:
            live = await _go_live(backend, tx, active, wanted, run.started_by)
            run = run.model_copy(update={"work": await learning_runs.keep_work(tx, id, work, version=live.version)})
            await learning_runs.finish(tx, run, "promoted", f"Version {live.version} passed its check, and is active.")
        return True


def _failure(wanted: Activation, failed: list[KeptCase]) -> str:
    # By id alone: a summary outlives the erasure of the request that a case was drawn from.
    what = f"Version {wanted.source}" if wanted.source else "The suggested gate"
    names = ", ".join(f"case {case.id}" for case in failed[:_NAMED]) + (" and more" if len(failed) > _NAMED else "")
    return f"{what} fails {counted(len(failed), 'case')}: {names}."

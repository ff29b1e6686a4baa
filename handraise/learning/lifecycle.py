"""The two transactions of a learning run: what it sets out to do, and what comes of it."""

from typing import Literal

from handraise.core.accounts.identity import SYSTEM
from handraise.core.agent import Agent
from handraise.core.drafting.model_choice import name_of
from handraise.core.learning.candidate import OWN, Order, Work
from handraise.core.learning.example import KeptCase
from handraise.core.learning.policy import WAITING, Policy
from handraise.core.learning.report import RunOutcome
from handraise.core.learning.spans import size, spans_of
from handraise.core.proof import POOL_TARGET, prove
from handraise.core.text import counted, excerpt
from handraise.drafting.proofs import proven_bar
from handraise.learning import confirming, fitted_gates, triggers
from handraise.learning.examples import cases_of, digest
from handraise.runtime.backend import Backend
from handraise.store.learning import counters, examples, learning_runs, policies, spot_checks
from handraise.store.learning.learning_runs import LearningRunRow
from handraise.store.learning.policies import PolicyRow
from handraise.store.transaction import Reader, Transaction

Settled = Literal["done", "stale", "needs_drafts"]


async def usable_cases(backend: Backend, db: Reader, policy: Policy) -> list[KeptCase]:
    found = await cases_of(backend, db, policy.agent)
    return [case for case in found if policy.spec.drafter or case.expected is not None]


async def check_holds(db: Reader, candidate: PolicyRow, cases: list[KeptCase]) -> bool:
    """Whether a waiting version passed these very cases, with the examples that it still has."""
    if candidate.status not in WAITING or candidate.run is None or candidate.cases != digest(cases):
        return False
    work = (await learning_runs.get(db, candidate.run)).work
    return work is not None and work.withdrawals == (await counters.read(db, candidate.agent)).withdrawals


async def results_carry(backend: Backend, db: Reader, policy: Policy) -> bool:
    """Whether a rerun alone can tell how a version does on the pool: it only chooses, or only judges."""
    if backend.config.agent(policy.agent).functions:
        return False
    return bool(policy.spec.options) or all(
        row["kind"] == "check" for row in await spot_checks.drafted(db, policy.agent)
    )


async def unscored(db: Reader, policy: Policy) -> list[str]:
    """The requests in the pool that this version has neither served nor rerun."""
    behaviour = policy.behaviour()
    reruns = await spot_checks.reruns_of(db, policy.agent, behaviour)
    drafted = await spot_checks.drafted(db, policy.agent)
    return [row["request"] for row in drafted if row["behaviour"] != behaviour and row["id"] not in reruns]


async def _is_with_people(backend: Backend, db: Reader, waiting: PolicyRow | None) -> bool:
    """People check this candidate's drafts. A newer candidate would throw their work away."""
    if waiting is None:
        return False
    if waiting.status == "proving" and not await results_carry(backend, db, waiting):
        return True
    return await spot_checks.count(db, waiting.agent, behaviour=waiting.behaviour(), of_candidate=True) > 0


async def begin(backend: Backend, order: Order, key: str, workflow: str) -> tuple[int, Work] | None:
    """Start the run, or start it over. None if nobody asked for it and there is nothing to do."""
    name = order.agent
    agent = backend.config.agent(name)
    async with backend.store.write() as tx:
        await counters.lock(tx, name)
        await confirming.follow_config(backend, tx, name)
        count = await counters.read(tx, name)
        run = await learning_runs.by_key(tx, key)
        base, waiting = await policies.get(tx, name), await policies.waiting(tx, name)
        new, cases = spans_of(await examples.ids_in(tx, name, "new")), digest(await usable_cases(backend, tx, base))
        settings = agent.learning.mode, name_of(agent.learning.optimizer)
        inputs = digest(count.activations, count.withdrawals, new, cases, settings)
        wanted = {
            "person": True,
            "schedule": inputs != count.tried,
            "examples": run is not None or triggers.has_enough_new(agent, count),
            "proof": False,
        }[order.trigger]
        # The user's own optimizer may have ideas that need no new example.
        has_material = bool(new) or (order.trigger == "person" and settings[1] not in ("examples", "lessons"))
        held_back = await _is_with_people(backend, tx, waiting)
        proposes = wanted and has_material and triggers.learns(agent) and not held_back
        if wanted:
            await counters.change(tx, name, last_seen=count.last_example)
        if run is None and not (
            proposes or order.trigger == "person" or await _has_proof_to_follow(backend, tx, base, waiting)
        ):
            return None

        run = run or await learning_runs.add(tx, name, key, workflow=workflow, trigger=order.trigger, started_by=SYSTEM)
        work = Work(base=base.version, activations=count.activations, cases=cases, inputs=inputs, proposes=proposes)
        if proposes:
            material = {"new": new, "withdrawals": count.withdrawals, **await _lessons_so_far(tx, run, work, agent)}
            work = work.model_copy(update=material)
        if unconfirmed := len(await examples.ids_in(tx, name, "unconfirmed")):
            note = f"Left out until a person confirms them: {counted(unconfirmed, 'example')}."
            work = work.model_copy(update={"notes": [f"{note} Run `handraise example confirm {name}`."]})
        await learning_runs.clear_grades(tx, run.id)
        return run.id, await learning_runs.keep_work(tx, run.id, work)


async def _has_proof_to_follow(backend: Backend, tx: Transaction, base: PolicyRow, waiting: PolicyRow | None) -> bool:
    if base.spec.gate.max_error is None:
        return False
    if waiting is not None and waiting.status == "proving":
        return True
    if triggers.learns(backend.config.agent(base.agent)) and (await fitted_gates.look_for_better(tx, base)).is_better:
        return True
    return bool(await unscored(tx, base)) and await results_carry(backend, tx, base)


async def _lessons_so_far(db: Reader, run: LearningRunRow, work: Work, agent: Agent) -> dict[str, object]:
    """What an earlier run drew from examples that are still new, so that no decision is paid for twice."""
    if agent.learning.optimizer != "lessons":
        return {}
    new = set(await examples.ids_in(db, run.agent, "new"))
    for earlier in (await learning_runs.listed(db, run.agent, None, 10)).items:
        if (done := earlier.work) and done.read and done.activations == work.activations and new.issuperset(done.read):
            return {"read": done.read, "amendments": done.amendments}
    return {}


async def settle(backend: Backend, id: int) -> Settled:
    """Under the agent's lock, so what goes live is what was checked, against the version that it replaces."""
    async with backend.store.write() as tx:
        count = await counters.lock(tx, (await learning_runs.get(tx, id)).agent)
        run = await learning_runs.get(tx, id)
        work, base, waiting = run.work, await policies.get(tx, run.agent), await policies.waiting(tx, run.agent)
        assert work is not None
        if work.outcome is None:
            cases = await usable_cases(backend, tx, base)
            overtaken = work.proposes and await _is_with_people(backend, tx, waiting)
            withdrawn = bool(cases) and work.withdrawals not in (None, count.withdrawals)
            if count.activations != work.activations or digest(cases) != work.cases or overtaken or withdrawn:
                return "stale"
            ending = _Ending(backend, tx, run, work, base, cases)
            await ending.reach()
            work = await learning_runs.keep_work(tx, id, ending.work)
        return "needs_drafts" if work.outcome == "proving" and not await results_carry(backend, tx, base) else "done"


class _Ending:
    def __init__(
        self, backend: Backend, tx: Transaction, run: LearningRunRow, work: Work, base: PolicyRow, cases: list[KeptCase]
    ) -> None:
        self.work = work
        self._backend, self._tx, self._run, self._base, self._cases = backend, tx, run, base, cases
        self._name, self._agent = run.agent, backend.config.agent(run.agent)

    def _end(self, outcome: RunOutcome, *sentences: str, version: int | None = None) -> None:
        summary = " ".join(filter(None, sentences))
        self.work = self.work.model_copy(update={"outcome": outcome, "summary": summary, "version": version})

    async def reach(self) -> None:
        """The gate goes first and by itself, so that it never waits for the proof of a version that drafts anew."""
        tx, run, found = self._tx, self._run, fitted_gates.Finding()
        if triggers.learns(self._agent):
            found = await fitted_gates.look_for_better(tx, self._base)
        goes_live = found.is_better and self._agent.learning.mode == "auto"
        if goes_live:
            self._base = await fitted_gates.activate(tx, self._base, found.gate, run.started_by, found.why, run.id)
        elif found.is_better:
            await fitted_gates.propose(tx, self._base, found.gate, run.started_by, found.why, run.id)
        elif found.why:
            self.work = self.work.model_copy(update={"notes": [*self.work.notes, found.why]})

        waiting = await policies.waiting(tx, self._name)
        await (self._of_proposal(waiting) if self.work.proposes else self._of_waiting(waiting))
        if not found.is_better:
            return
        work, live = self.work, f"Version {self._base.version} is active."
        if work.outcome != "unchanged":
            with_it = f"It is live in version {self._base.version}." if goes_live else ""
            self._end(work.outcome or "error", found.why, with_it, work.summary, version=work.version)
        elif waiting and not goes_live:
            await self._place(waiting, found.why)
        else:
            self.work = work.model_copy(update={"threshold": found.threshold})
            self._end("promoted", live, found.why, version=self._base.version)

    async def _of_proposal(self, waiting: PolicyRow | None) -> None:
        work, base = self.work, self._base
        await counters.change(self._tx, self._name, tried=work.inputs)
        aside = await self._set_aside()
        candidate, stays = work.candidate(base), f"Version {base.version} stays active."
        if work.blocked_by:
            failed = f"The candidate failed {counted(len(work.blocked_by), 'case')} ({', '.join(work.blocked_by[:10])})"
            return self._end("failed", f"{failed}, and no new example accounts for that.", aside, stays)
        if candidate.content() == base.content():
            if work.blamed:
                return self._end("failed", "Every change failed the regression check.", aside, stays)
            return self._end("unchanged", "The optimizer proposed no change.", stays)

        if waiting is not None:  # A fitted gate may be waiting for a person too.
            candidate = candidate.model_copy(update={"fitted_gate": waiting.fitted_gate})
        checked = f"It passed {counted(len(self._cases), 'case')}" if self._cases else ""
        reason = self._changes(candidate) + (f" {checked} with no regression." if checked else "")
        if waiting is not None and waiting.content() == candidate.content():
            waiting = await policies.change(self._tx, waiting, cases=work.cases, run=self._run.id, reason=reason)
        else:
            origin = {"base": base.version, "run": self._run.id, "cases": work.cases}
            waiting = await policies.propose(
                self._tx, self._name, candidate, "candidate", actor=self._run.started_by, reason=reason, **origin
            )
        return await self._place(waiting, reason, aside)

    async def _of_waiting(self, waiting: PolicyRow | None) -> None:
        if waiting is not None:
            its_own = size(waiting.examples) - size(self._base.examples)
            queued = len(await examples.ids_in(self._tx, self._name, "new")) - its_own
            behind = f"{counted(queued, 'newer example')} wait behind it." if queued > 1 else ""
            return await self._place(waiting, behind)
        if self._run.trigger == "person":
            return self._end("unchanged", f"There are no new examples, so version {self._base.version} stays active.")
        return self._end("unchanged", f"Version {self._base.version} was run on the spot checks that it had not met.")

    def _changes(self, candidate: Policy) -> str:
        added = size(candidate.examples) - size(self._base.examples)
        parts = [
            f"adds {counted(added, 'example')}" if added else "",
            "changes the lessons" if candidate.lessons != self._base.lessons else "",
            "changes the system prompt" if candidate.spec.system_prompt != self._base.spec.system_prompt else "",
        ]
        return f"It {' and '.join(filter(None, parts)) or 'keeps the system prompt'}."

    async def _set_aside(self) -> str:
        notes = dict.fromkeys(self.work.left_out, "The optimizer left it out.")
        notes |= {item.example: f"It broke case {item.case}. {excerpt(item.reason)}" for item in self.work.blamed}
        broke = {item.example: item.case for item in self.work.blamed}
        for id, note in notes.items():
            if id != OWN:
                await examples.move(self._tx, self._name, [(id, id)], "set_aside", note, broke.get(id))
                data = {"example": id, "run": self._run.id, "reason": note.partition(". ")[0]}
                self._tx.emit("example.set_aside", agent=self._name, actor=SYSTEM, data=data)
        names = [
            f"example {item.example}" if item.example else "the optimizer's own change" for item in self.work.blamed
        ]
        more = f" and {len(names) - 10} more" if len(names) > 10 else ""
        return f"Set aside for breaking a case: {', '.join(names[:10])}{more}." if names else ""

    async def _place(self, policy: PolicyRow, *more: str) -> None:
        """Promote a candidate that has passed its check, or say what it waits for."""
        number = policy.version
        needed = await self._checks_before_it_can_serve(policy)
        if needed and not self._agent.functions:
            decided = await spot_checks.count(self._tx, self._name, behaviour=policy.behaviour(), state="decided")
            if decided >= POOL_TARGET:
                why = f"{decided} checks of its drafts prove no threshold."
                await policies.drop(self._tx, policy, "superseded", SYSTEM, why)
                return self._end("failed", f"Version {number} is given up: {why}", version=number)
            await policies.change(self._tx, policy, status="proving")
            wait = f"Version {self._base.version} keeps serving until at least {needed} more spot checks prove it."
            return self._end("proving", f"Version {number} has no proven threshold yet.", wait, *more, version=number)

        if why := await self._why_manual(policy, needed):
            await policies.change(self._tx, policy, status="candidate")
            return self._end(
                "waiting", f"Version {number} waits for a person to promote it.", why, *more, version=number
            )
        await policies.activate(self._tx, policy, self._run.started_by, policy.reason)
        return self._end("promoted", f"Version {number} is active.", *more, version=number)

    async def _why_manual(self, policy: PolicyRow, checks_needed: int) -> str:
        if checks_needed:
            return "It has no proof yet, and getting one would mean running its tools."
        if (mode := self._agent.learning.mode) != "auto":
            return f'learning.mode is "{mode}".'
        if not self._cases:
            return "The agent has no cases to check it against: add one, and runs promote by themselves."
        if not await check_holds(self._tx, policy, self._cases):
            return "The cases or its examples have changed since it was checked."
        return ""

    async def _checks_before_it_can_serve(self, policy: Policy) -> int:
        """0 unless promoting it would erase a proof, or people's progress toward one."""
        max_error = policy.spec.gate.max_error
        if max_error is None:
            return 0
        own, active = await proven_bar(self._tx, policy), await proven_bar(self._tx, self._base)
        self.work = self.work.model_copy(update={"threshold": own.threshold})
        has_progress = active.checks_needed < min(own.checks_needed, prove([], max_error).needed)
        at_stake = active.threshold is not None or (
            has_progress and not await results_carry(self._backend, self._tx, policy)
        )
        return own.checks_needed if at_stake else 0

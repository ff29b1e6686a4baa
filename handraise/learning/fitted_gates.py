"""Fitting the gate in a learning run, and making it a version where the pool proves more with it.

It changes no draft and no judge's score. So no case can regress, and every spot check carries over.
"""

import asyncio
from typing import NamedTuple

from handraise.core.drafting.fitted_gate import FittedGate
from handraise.core.learning.gate_fitting import LEAST_OF_EACH, fit, is_due
from handraise.core.learning.proving import evidence_for, proven, proves_more
from handraise.core.text import counted
from handraise.drafting.proofs import checks_of
from handraise.learning.examples import digest
from handraise.store.learning import gate_state, labels, policies, spot_checks
from handraise.store.learning.gate_state import LatestFit
from handraise.store.learning.policies import PolicyRow
from handraise.store.transaction import Transaction


class Finding(NamedTuple):
    why: str = ""
    is_better: bool = False
    gate: FittedGate | None = None
    """The better one. None is the judge's score alone."""
    threshold: float | None = None


async def look_for_better(tx: Transaction, active: PolicyRow) -> Finding:
    gate, old = active.spec.gate, active.fitted_gate
    if gate.max_error is None or not active.spec.can_fit_gate:
        return Finding()
    latest = await _latest_fit(tx, active, gate.max_error)
    if latest is None and old is None:
        if not await labels.count_teaching(tx, active.agent, active.spec.judging(), None):
            return Finding()
        needs = f"{LEAST_OF_EACH} accepted drafts and {LEAST_OF_EACH} wrong ones, apart from the spot checks"
        return Finding(f"The gate is not fitted yet: that takes {needs}.")

    checks = await checks_of(tx, active)
    for new in (latest, None):
        if new != old and proves_more(checks, gate, new, old) and not await _is_put_to_people(tx, active, new):
            now, then = proven(checks, gate, old), proven(checks, gate, new)
            what = f"A gate fitted to {counted(new.decisions, 'decision')}" if new else "The judge's score alone"
            gain = f"{then.released:.0%} of the checked answers, in place of {now.released:.0%}"
            return Finding(f"{what} is proven to release {gain}.", True, new, then.bar.threshold)
    if latest is None or latest == old or await _is_put_to_people(tx, active, latest):
        return Finding()
    fitted = f"A gate fitted to {counted(latest.decisions, 'decision')}"
    pool = counted(len(evidence_for(checks, latest)), "spot check")
    return Finding(f"{fitted} proves no more than the one in use, on {pool}.")


async def _latest_fit(tx: Transaction, active: PolicyRow, max_error: float) -> FittedGate | None:
    agent, judging, hard_fail = active.agent, active.spec.judging(), active.spec.gate.hard_fail
    state = await gate_state.read(tx, agent)
    since, kept = state.contradicted_at, state.latest_fit
    settings = digest(judging, max_error, hard_fail, str(since))
    if kept and kept.settings == settings:
        newer = await labels.count_teaching(tx, agent, judging, since, after=kept.last_label)
        if not is_due(kept.gate.decisions, newer):
            return kept.gate
    fitted = await asyncio.to_thread(fit, await labels.teaching(tx, agent, judging, since), max_error, hard_fail)
    if fitted:
        latest = LatestFit(gate=fitted, settings=settings, last_label=await labels.last_id(tx, agent))
        await gate_state.change(tx, agent, latest_fit=latest)
    return fitted


async def _is_put_to_people(tx: Transaction, active: PolicyRow, new: FittedGate | None) -> bool:
    """It waits for a person, or a person has turned it down or gone back from it."""
    found = await policies.with_status(tx, active.agent, "candidate", "proving", "discarded", "rolled_back")
    if new is None:
        return any(policy.fitted_gate is None and policy.base == active.version for policy in found)
    return any(policy.fitted_gate == new for policy in found)


async def activate(
    tx: Transaction, active: PolicyRow, gate: FittedGate | None, actor: str, reason: str, run: int | None = None
) -> PolicyRow:
    """A candidate that waits goes on waiting, as a new version with this gate."""
    waiting = await _park_spot_checks(tx, active)
    policy = await policies.add(
        tx, active.agent, active.with_gate(gate), actor=actor, reason=reason, base=active.version, run=run
    )
    policy = await policies.activate(tx, policy, actor, reason)
    if waiting and waiting.with_gate(gate) != policy.content():
        await _propose_with_gate(tx, policy, waiting, gate, waiting.reason)
    return policy


async def propose(
    tx: Transaction, active: PolicyRow, gate: FittedGate | None, actor: str, reason: str, run: int
) -> PolicyRow:
    """For a person to promote, together with what already waits."""
    if waiting := await _park_spot_checks(tx, active):
        return await _propose_with_gate(tx, active, waiting, gate, f"{waiting.reason} {reason}")
    blank = active.model_copy(update={"status": "candidate", "created_by": actor, "run": run, "cases": None})
    return await _propose_with_gate(tx, active, blank, gate, reason)


async def _park_spot_checks(tx: Transaction, active: PolicyRow) -> PolicyRow | None:
    """The waiting candidate. Its open spot checks would end with it, so they are moved out of the way."""
    if waiting := await policies.waiting(tx, active.agent):
        await spot_checks.hand_over(tx, active.agent, waiting.behaviour(), active.version)
    return waiting


async def _propose_with_gate(
    tx: Transaction, active: PolicyRow, waiting: PolicyRow, gate: FittedGate | None, reason: str
) -> PolicyRow:
    agent, actor, content = active.agent, waiting.created_by, waiting.with_gate(gate)
    origin = {"base": active.version, "run": waiting.run, "cases": waiting.cases}
    policy = await policies.propose(tx, agent, content, waiting.status, actor=actor, reason=reason, **origin)
    await spot_checks.hand_over(tx, agent, policy.behaviour(), policy.version)
    return policy

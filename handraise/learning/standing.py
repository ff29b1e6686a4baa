"""Where a version stands with the pool, as people read it."""

from handraise.core.drafting.gate import Bar, Gate
from handraise.core.learning.policy import Policy
from handraise.core.learning.proving import evidence_for, scored
from handraise.core.learning.spot_check import Point, ProofStanding
from handraise.core.proof import CONFIDENCE, DEFAULT_RATE
from handraise.drafting.proofs import Proofs, adopted_checks, checks_of
from handraise.runtime.backend import Backend
from handraise.store.learning import gate_state, spot_checks
from handraise.store.transaction import Reader


def _point(threshold: float, scores: list[tuple[float, bool]], checks: int) -> Point:
    released = [wrong for score, wrong in scores if score >= threshold]
    return Point.of(threshold, len(released) / max(checks, 1), len(released), sum(released))


async def standing(backend: Backend, db: Reader, policy: Policy) -> ProofStanding:
    proofs, agent, gate = backend.shared(Proofs), policy.agent, policy.spec.gate
    bar, checks, state = await proofs.bar(db, policy), await checks_of(db, policy), await gate_state.read(db, agent)
    fitted = policy.fitted_gate if bar.fitted else None
    checks, scores = list(evidence_for(checks, fitted)), scored(checks, gate, fitted)
    # These show how often the threshold in use is wrong, and nothing about a laxer one.
    releases = await spot_checks.results_of_releases(db, agent, policy.behaviour()) if gate.max_error is None else []
    at = None if bar.threshold is None else _point(bar.threshold, scores + releases, len(checks) + len(releases))
    rate = DEFAULT_RATE if gate.checks_releases else await proofs.draw_rate(db, policy)
    adopted = sum(not check.taught for check in await adopted_checks(db, policy, state.contradicted_at))
    return ProofStanding(
        agent=agent,
        policy_version=policy.version,
        max_error=gate.max_error,
        threshold=bar.threshold,
        fitted=bar.fitted,
        checks_needed=bar.checks_needed,
        draw_rate=rate,
        pool=await spot_checks.count(db, agent, of_candidate=False) + adopted,
        adopted=adopted,
        open=await spot_checks.count(db, agent, state="open"),
        checked=len(checks) + len(releases),
        at_threshold=at,
        curve=[_point(step / 100, scores, len(checks)) for step in range(99, -1, -1)] if checks else [],
        summary=_summary(gate, bar, at, rate),
        warning=_warning(gate, at, is_lost=state.lost is not None),
    )


def _summary(gate: Gate, bar: Bar, at: Point | None, rate: float) -> str:
    if at is None:
        needed = f"At least {bar.checks_needed} more spot checks are needed."
        return f"No threshold is proven yet, so nothing is released. {needed}"
    if not at.checked:
        how = "" if rate else " Set gate.spot_checks or gate.max_error to draw some."
        return f"The threshold is {at.threshold:g}. No spot check shows yet how often it releases a wrong answer.{how}"
    seen = (
        f"Of {at.checked} checked answers that meet it, {at.wrong} were wrong: {at.error_rate:.1%}, "
        f"with a {CONFIDENCE:.0%} interval of {at.low:.1%} to {at.high:.1%}."
    )
    if gate.max_error is None:
        return f"The threshold is {at.threshold:g}. {seen}"
    which = f"The threshold {at.threshold:g}" + (" on the fitted gate's chance" if bar.fitted else "")
    return f"{which} is proven to release at most {gate.max_error * 100:g}% wrong answers. {seen}"


def _warning(gate: Gate, at: Point | None, *, is_lost: bool) -> str | None:
    if at is None:
        stopped = (
            "The newest spot checks contradict the proof, so nothing is released until more checks prove it again."
        )
        return stopped if is_lost else None
    suggested = 1 - gate.certainty
    if gate.max_error is not None or at.error_rate is None or at.error_rate <= suggested + 1e-9:
        return None
    doubt = "" if at.low > suggested else " With so few checks, that may be chance."
    return (
        f"{at.wrong} of {at.checked} checked answers that pass the gate were wrong ({at.error_rate:.0%}), though a "
        f"certainty of {gate.certainty:g} suggests at most {suggested:.0%}.{doubt} "
        "Set gate.max_error to release only what spot checks prove."
    )

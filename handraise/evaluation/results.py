"""Drafting, judging and gating one row, and whether the draft was right."""

import re
from typing import Any

from handraise.core.drafting.fitted_gate import inputs_of
from handraise.core.drafting.loop import GateRules, draft_judge_and_gate
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.usage import Usage
from handraise.core.errors import ModelFailure
from handraise.core.evaluation.report import SetUp
from handraise.core.evaluation.row import PastAnswer, RowResult
from handraise.core.learning.policy import Policy
from handraise.core.structured.comparing import Compared, against_expected, in_words
from handraise.core.text import excerpt, fold
from handraise.drafting.direct_steps import DirectSteps
from handraise.drafting.pipeline import Pipeline
from handraise.learning.grading import is_blind


async def result_of(pipeline: Pipeline, set_up: SetUp, answer: PastAnswer) -> RowResult:
    policy, own = set_up.policy, answer.draft
    steps = DirectSteps(pipeline, policy, answer.query, answer.context, own_draft=own, confidence=answer.confidence)
    rules = GateRules.of(policy.spec, set_up.bar, can_revise=None if own is None else False)
    outcome = await draft_judge_and_gate(steps, rules)
    wasted = outcome.failure.spent if outcome.failure else None
    found: dict[str, Any] = {
        "held_for": outcome.hold.cause if outcome.hold else None,
        "answer": steps.drafts[-1] if steps.drafts and own is None else None,
        "seconds": sum(step.seconds for step in steps.made),
        "usage": sum(steps.made, Usage(**wasted.used()) if wasted else Usage()),
    }
    if outcome.failure and outcome.hold:
        found["reasons"] = [outcome.hold.reason]
    elif verdict := outcome.verdict:
        draft = steps.drafts[-1]
        is_releasable = not verdict.sensitive and outcome.fits
        found |= {
            "score": verdict.score,
            "chance": verdict.chance,
            "gate_score": set_up.bar.value(verdict) if is_releasable else None,
            "reasons": [excerpt(reason, 1000) for reason in verdict.findings()],
            "inputs": inputs_of(verdict, draft, answer.query, answer.context),
            **await _label(pipeline, policy, answer, draft),
        }
        if policy.spec.schema and answer.expected is not None:
            found = _by_field(against_expected(draft, answer.expected, policy.spec.schema), outcome.fits) | found
    return RowResult(**found)


def _by_field(compared: list[Compared], fits: bool) -> dict[str, Any]:
    wrong = [each for each in compared if each.differs]
    fields = {each.field: True for each in compared} | {each.field: False for each in wrong}
    return {"fields": fields, "differences": in_words(wrong), "acceptable": fits and not wrong, "labelled_by": "people"}


async def _label(pipeline: Pipeline, policy: Policy, answer: PastAnswer, draft: str) -> dict[str, Any]:
    expected, options = answer.expected, policy.spec.options
    if answer.acceptable is not None:
        return {"acceptable": answer.acceptable, "labelled_by": "people"}
    if expected is None or policy.spec.schema:
        return {}
    if options:
        chosen = choice_of(draft, options)
        return {"acceptable": chosen is not None and chosen == choice_of(expected, options), "labelled_by": "people"}
    wanted, written = (fold(text).rstrip(".!") for text in (expected, draft))
    if wanted == written or is_blind(pipeline, policy, "expected"):
        return {"acceptable": bool(re.search(rf"(?<!\w){re.escape(wanted)}(?!\w)", written)), "labelled_by": "text"}
    try:
        graded = (await pipeline.judge(policy, answer.query, answer.context, draft, expected=expected)).verdict
    except ModelFailure as failure:
        return {"labelled_by": "judge", "reasons": [f"Comparing it with `expected` failed: {failure.message}"]}
    assert graded is not None
    return {"acceptable": graded.score >= policy.spec.gate.certainty, "labelled_by": "judge"}

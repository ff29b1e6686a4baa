"""Running a query through a version with nobody waiting for the answer: for a case, or for the pool."""

from handraise.core.drafting.gate import Bar
from handraise.core.drafting.loop import GateRules, draft_judge_and_gate
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Context
from handraise.core.drafting.verdict import Verdict
from handraise.core.errors import ModelFailure
from handraise.core.learning.policy import Policy
from handraise.core.learning.report import Grade
from handraise.core.learning.settings import Case
from handraise.core.structured.comparing import Compared, against_expected, in_words
from handraise.core.text import excerpt, fold
from handraise.drafting.direct_steps import DirectSteps
from handraise.drafting.pipeline import Pipeline, bounded, fits, names


class JudgeFailure(ModelFailure):
    """It says nothing about the draft, so no example is ever blamed for it."""


def _of_the_judge(failure: ModelFailure) -> JudgeFailure:
    return JudgeFailure(
        f"The judge failed: {failure.message}", retryable=failure.retryable, retry_after=failure.retry_after
    )


async def judged(
    pipeline: Pipeline,
    policy: Policy,
    query: str,
    context: Context,
    draft: str,
    *,
    confidence: float | None = None,
    case: Case | None = None,
) -> Verdict:
    expected, hint = (case.expected, case.hint) if case else (None, None)
    try:
        step = await pipeline.judge(policy, query, context, draft, confidence=confidence, expected=expected, hint=hint)
    except ModelFailure as failure:
        raise _of_the_judge(failure) from None
    assert step.verdict is not None
    return step.verdict


async def final_draft(pipeline: Pipeline, policy: Policy, query: str, context: Context) -> tuple[str, Verdict | None]:
    """The draft that a live request would end with, and its verdict if the gate needed one to get there."""
    gate, steps = policy.spec.gate, DirectSteps(pipeline, policy, query, context)
    rules = GateRules.of(policy.spec, Bar(threshold=gate.certainty if gate.max_error is None else None))
    outcome = await draft_judge_and_gate(steps, rules, judge_last=False)
    if outcome.failure:
        raise _of_the_judge(outcome.failure) if steps.drafts and outcome.verdict is None else outcome.failure
    return steps.drafts[-1], outcome.verdict


async def grade(pipeline: Pipeline, policy: Policy, case: Case) -> Grade:
    """An agent that only checks has no draft of its own, so its judge must pass the expected answer."""
    spec, verdict = policy.spec, None
    if spec.drafter is None:
        draft = case.expected or ""
        return _scored(policy, draft, await judged(pipeline, policy, case.query, case.context, draft))
    try:
        draft, verdict = await final_draft(pipeline, policy, case.query, case.context)
    except ModelFailure as failure:
        if failure.retryable or isinstance(failure, JudgeFailure):
            raise
        return Grade(passed=False, reason=f"The model failed: {excerpt(failure.message, 1000)}")

    if spec.options and case.expected is not None:
        chosen, wanted = choice_of(draft, spec.options), choice_of(case.expected, spec.options)
        passed = wanted is not None and chosen == wanted
        reason = f"It chose {chosen or 'no option'}" + ("." if passed else f", not {wanted or 'the expected answer'}.")
        return Grade(passed=passed, draft=draft, reason=reason)

    if spec.schema and case.expected is not None:
        return await _by_field(pipeline, policy, draft, against_expected(draft, case.expected, spec.schema))

    blind = is_blind(pipeline, policy, "expected")
    if verdict is None or not (blind and is_blind(pipeline, policy, "hint")):
        verdict = await judged(pipeline, policy, case.query, case.context, draft, case=case)
    quotes = blind and case.expected is not None and fold(case.expected).rstrip(".!") in fold(draft)
    return _scored(policy, draft, verdict).model_copy(update={"quotes_expected": quotes})


async def _by_field(pipeline: Pipeline, policy: Policy, draft: str, compared: list[Compared]) -> Grade:
    wrong = [each for each in compared if each.differs]
    async with bounded(policy.spec.judge):
        unfit = await pipeline.models.why_unfit(policy, draft)
    reason = f"It does not fit the schema: {unfit}" if unfit else in_words(wrong) or "Every field is as expected."
    return Grade(passed=not (unfit or wrong), draft=draft, reason=reason, wrong_fields=[each.path for each in wrong])


def is_blind(pipeline: Pipeline, policy: Policy, part: str) -> bool:
    """Whether the judge cannot be shown a case's "expected" or "hint"."""
    spec = policy.spec
    if spec.scorer is not None:
        return not names(pipeline.models.scorer(policy.agent, spec.scorer), part)
    return spec.judge is not None and spec.judge.model == "local"


def _scored(policy: Policy, draft: str, verdict: Verdict) -> Grade:
    passed = verdict.score >= policy.spec.gate.certainty and fits(policy, draft)
    return Grade(passed=passed, draft=draft, score=verdict.score, reason=excerpt(verdict.feedback(), 1000))

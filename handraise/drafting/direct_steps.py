"""The steps of the loop as calls on a pipeline, for a query that is no request: nothing is stored."""

from dataclasses import dataclass, field

from handraise.core.drafting.loop import Judged
from handraise.core.drafting.prompt import Context
from handraise.core.learning.policy import Policy
from handraise.core.step import Step
from handraise.drafting.pipeline import Pipeline


@dataclass
class DirectSteps:
    pipeline: Pipeline
    policy: Policy
    query: str
    context: Context
    own_draft: str | None = None
    """Judged in place of the drafter's first, as in a check."""
    confidence: float | None = None
    """In `own_draft`."""
    drafts: list[str] = field(default_factory=list)
    made: list[Step] = field(default_factory=list)
    """Each call's result, with its time and tokens, in order."""

    async def draft(self, number: int) -> bool:
        if self.own_draft is not None:
            if not number:
                self.drafts.append(self.own_draft)
            return not number
        verdict = self.made[-1].verdict if number else None
        step = await self.pipeline.draft(
            self.policy,
            self.query,
            self.context,
            feedback=verdict.feedback() if verdict else None,
            previous=self.drafts[-1] if number else None,
        )
        self.made.append(step)
        self.drafts.append(step.draft or "")
        return True

    async def judge(self, number: int) -> Judged:
        draft = self.drafts[number]
        step = await self.pipeline.judge(self.policy, self.query, self.context, draft, confidence=self.confidence)
        assert step.verdict is not None
        self.made.append(step)
        return Judged(verdict=step.verdict, **dict(step.detail))

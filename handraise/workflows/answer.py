"""draft → judge → gate → (review) → record → respond."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RawValue

from handraise.activities.answer import AnswerActivities, Draft, DraftToJudge, Passed, Plan, RedraftWanted
from handraise.activities.review import ReviewActivities, ReviewToOpen
from handraise.core.drafting.loop import Judged, Outcome, draft_judge_and_gate
from handraise.workflows.review import NO_INPUT, RequestWorkflow
from handraise.workflows.steps import bookkeep, call_model
from handraise.workflows.tool_loop import draft_with_tools


@workflow.defn(name="answer")
class AnswerWorkflow(RequestWorkflow):
    @workflow.run
    async def run(self, question: RawValue = NO_INPUT) -> dict[str, Any]:
        async with self.closed_if_cancelled():
            plan = await bookkeep(AnswerActivities.begin_answer, question, "Begin under the active policy")
            # A request that is started again goes on from where the store says it is.
            working = plan.status == "running" or (plan.status == "waiting" and (await self.review()).retried)
            while working:
                steps = _Activities(self, plan)
                outcome = await draft_judge_and_gate(steps, plan)
                if outcome.hold is None:
                    return await steps.release(outcome)
                review = ReviewToOpen(id=self.id, hold=outcome.hold, number=outcome.number)
                await bookkeep(ReviewActivities.open_review, review, f"Hold for review: {outcome.hold.cause}")
                if working := (await self.review()).retried:
                    self.keep_history_short()
            return await bookkeep(ReviewActivities.record, self.id, "Record the outcome")


@dataclass
class _Activities:
    """The steps of the loop, for a request."""

    answer: RequestWorkflow
    plan: Plan
    result: dict[str, Any] | None = None

    async def draft(self, number: int) -> bool:
        plan, draft = self.plan, Draft(id=self.plan.id, number=number)
        if plan.own_draft:
            return not number or await self._ask_caller(draft)
        # A redraft gets the tools' results as documents, and no tools: what ran must not run again.
        if plan.uses_tools and not number:
            await draft_with_tools(self.answer, plan)
        else:
            summary = f"Redraft with the judge's feedback ({number})" if number else "Draft"
            await call_model(AnswerActivities.draft, draft, plan.drafter, summary)
        return True

    async def judge(self, number: int) -> Judged:
        draft = DraftToJudge(id=self.plan.id, number=number, bar=self.plan.bar)
        judged = await call_model(AnswerActivities.judge, draft, self.plan.judge, f"Judge draft {number + 1}")
        self.result = judged.result
        return judged

    async def release(self, outcome: Outcome) -> dict[str, Any]:
        """The judge's step has done this and said so, unless its worker died and it was repeated."""
        assert outcome.verdict is not None
        passed = Passed(draft=Draft(id=self.plan.id, number=outcome.number or 0), verdict=outcome.verdict)
        return self.result or await bookkeep(AnswerActivities.release, passed, "Record the release")

    async def _ask_caller(self, draft: Draft) -> bool:
        await bookkeep(AnswerActivities.ask_for_revision, draft, "Ask the caller to redraft")
        deadline = workflow.now() + timedelta(seconds=self.plan.drafter.seconds)
        while True:
            left = (deadline - workflow.now()).total_seconds()
            wanted = RedraftWanted(id=draft.id, number=draft.number, give_up=left <= 0)
            redraft = await bookkeep(AnswerActivities.read_revision, wanted, "Read the redraft")
            if not redraft.waiting:
                return redraft.draft is not None
            await self.answer.sleep(left, "Deadline of the redraft")

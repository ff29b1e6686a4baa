"""The steps of an answer or a check."""

from typing import Any

from temporalio import activity
from temporalio.common import RawValue

from handraise.activities.calls import Calling, once
from handraise.activities.direct import request_of
from handraise.activities.pace import Pace
from handraise.answering.grounds import context_of
from handraise.answering.pipeline import Pipeline, fits_options
from handraise.backend import Backend
from handraise.core.fields import Record
from handraise.core.gate import Bar
from handraise.core.policy import Policy
from handraise.core.prompt import Context
from handraise.core.request import Question, Status
from handraise.core.step import Step
from handraise.core.verdict import Verdict
from handraise.desk import answers
from handraise.store import requests, steps
from handraise.store.requests import RequestRow


class Draft(Record):
    id: str
    """The request's."""
    number: int
    text: str
    confidence: float | None = None


class Plan(Record):
    """What the workflow needs of its request and policy."""

    id: str
    status: Status
    policy_version: int
    bar: Bar
    hard_fail: float
    max_revisions: int
    drafter: Calling
    judge: Calling
    own_draft: Draft | None = None
    """Set for a check."""
    uses_tools: bool = False


class Drafting(Record):
    id: str
    number: int = 0
    feedback: str | None = None
    previous: str | None = None


class Judged(Record):
    verdict: Verdict
    in_options: bool = True


class Passed(Record):
    draft: Draft
    verdict: Verdict


class Redraft(Record):
    waiting: bool
    draft: Draft | None = None


class Asking(Record):
    id: str
    number: int
    give_up: bool = False


def _draft(id: str, step: Step) -> Draft:
    return Draft(id=id, number=step.number, text=step.draft or "", confidence=step.confidence)


class AnswerActivities:
    def __init__(self, backend: Backend, pipeline: Pipeline) -> None:
        self._backend, self._pipeline = backend, pipeline

    @activity.defn
    async def begin_answer(self, raw: RawValue) -> Plan:
        backend = self._backend
        request = await request_of(backend, raw, Question, answers.accept)
        async with backend.store.read() as db:
            policy = await backend.policy(db, request.agent, request.policy_version)
        spec, body = policy.spec, request.body
        is_check = request.kind == "check"
        # `local` would only say the same again, and a check's text is its caller's to change.
        can_revise = body.get("revise") if is_check else spec.drafter and spec.drafter.model != "local"
        described, pace = backend.config.agents.get(request.agent), backend.shared(Pace)
        return Plan(
            id=request.id,
            status=request.status,
            policy_version=policy.version,
            bar=await self._pipeline.knowledge.bar(policy),
            hard_fail=spec.gate.hard_fail,
            max_revisions=spec.gate.max_revisions if can_revise else 0,
            drafter=Calling.of(backend, spec.drafter, quick=pace.is_quick(request.agent, "draft")),
            judge=Calling.of(backend, spec.judge, quick=pace.is_quick(request.agent, "verdict")),
            own_draft=Draft(id=request.id, number=0, text=body["draft"], confidence=body.get("confidence"))
            if is_check
            else None,
            uses_tools=bool(described and described.functions),
        )

    async def _context(self, request: RequestRow) -> Context:
        async with self._backend.store.read() as db:
            return await context_of(db, request)

    @activity.defn
    async def draft(self, drafting: Drafting) -> Draft:
        async def make(request: RequestRow, policy: Policy) -> Step:
            return await self._pipeline.draft(
                policy,
                request.query,
                await self._context(request),
                feedback=drafting.feedback,
                previous=drafting.previous,
            )

        return _draft(drafting.id, await once(self._backend, drafting.id, "draft", drafting.number, make))

    @activity.defn
    async def judge(self, draft: Draft) -> Judged:
        async def make(request: RequestRow, policy: Policy) -> Step:
            step = await self._pipeline.judge(
                policy, request.query, await self._context(request), draft.text, confidence=draft.confidence
            )
            return (
                step if fits_options(policy, draft.text) else step.model_copy(update={"detail": {"in_options": False}})
            )

        step = await once(self._backend, draft.id, "verdict", draft.number, make)
        return Judged.model_validate({"verdict": step.verdict, **step.detail})

    @activity.defn
    async def ask_for_revision(self, drafting: Drafting) -> None:
        async with self._backend.store.write() as tx:
            request = await requests.lock(tx, drafting.id)
            if request.status == "running" and not await steps.find(tx, request.id, "draft", drafting.number):
                await answers.ask_for_revision(tx, request, drafting.number, drafting.feedback or "")

    @activity.defn
    async def read_revision(self, asking: Asking) -> Redraft:
        async with self._backend.store.write() as tx:
            request = await requests.lock(tx, asking.id)
            waiting = request.status == "running" and "revision" in request.detail and not asking.give_up
            await requests.change(tx, request, wake=False, detail=request.detail if waiting else {})
            step = await steps.find(tx, asking.id, "draft", asking.number)
        return Redraft(waiting=waiting, draft=step and _draft(asking.id, step))

    @activity.defn
    async def release(self, passed: Passed) -> dict[str, Any]:
        """Record a draft that passed the gate as the answer, unless a cancel came first."""
        async with self._backend.store.write() as tx:
            request = await requests.lock(tx, passed.draft.id)
            if request.status == "running":
                request = await answers.release(self._backend, tx, request, passed.draft.text, passed.verdict)
            else:
                request = await requests.change(tx, request, live=False, wake=False)
        return request.shown().model_dump(mode="json")

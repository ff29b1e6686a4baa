"""The steps of an answer or a check."""

from typing import Any

from temporalio import activity
from temporalio.common import RawValue

from handraise.activities.calls import CallOptions, once
from handraise.activities.direct import request_of
from handraise.activities.results import result_of
from handraise.answers import lifecycle as answers
from handraise.core.drafting.gate import Bar
from handraise.core.drafting.loop import GateRules, Judged
from handraise.core.drafting.verdict import Verdict
from handraise.core.errors import NotFound
from handraise.core.fields import Record
from handraise.core.learning.policy import Policy
from handraise.core.request import AnswerDetail, Question, Status
from handraise.core.step import Step
from handraise.drafting.inputs import context_of
from handraise.drafting.pipeline import Pipeline
from handraise.runtime.backend import Backend
from handraise.store import requests, steps
from handraise.store.requests import RequestRow
from handraise.store.transaction import Reader, Transaction


class Draft(Record):
    """Names a draft. Its text is in the store, so that a history stays small."""

    id: str
    """The request's."""
    number: int = 0


class Plan(GateRules):
    """What the workflow needs of its request and policy."""

    id: str
    status: Status
    policy_version: int
    drafter: CallOptions
    judge: CallOptions
    own_draft: Draft | None = None
    """Set for a check."""
    uses_tools: bool = False


class DraftToJudge(Draft):
    bar: Bar | None = None
    """The one in its plan. A step that an earlier version scheduled has none."""


class Judgement(Judged):
    result: dict[str, Any] | None = None
    """The workflow's, if the draft passed and its release is recorded."""


class Passed(Record):
    draft: Draft
    verdict: Verdict


class Redraft(Record):
    waiting: bool
    draft: Draft | None = None


class RedraftWanted(Record):
    id: str
    number: int
    give_up: bool = False


def _judgement(step: Step, result: dict[str, Any] | None = None) -> Judgement:
    assert step.verdict is not None
    return Judgement(verdict=step.verdict.for_gate(), result=result, **dict(step.detail))


async def _recorded(db: Reader, draft: Draft, kind: str = "draft") -> Step:
    if (step := await steps.find(db, draft.id, kind, draft.number)) is None:
        raise NotFound(f"Its {kind} is not in the store, which may have been restored from an earlier backup.")
    return step


async def _to_improve(db: Reader, redraft: Draft) -> tuple[str | None, str]:
    """The draft before this one, and the judge's feedback on it."""
    earlier = Draft(id=redraft.id, number=redraft.number - 1)
    verdict = Verdict.model_validate((await _recorded(db, earlier, "verdict")).verdict)
    return (await _recorded(db, earlier)).draft, verdict.feedback()


class AnswerActivities:
    def __init__(self, backend: Backend, pipeline: Pipeline) -> None:
        self._backend, self._pipeline = backend, pipeline

    @activity.defn
    async def begin_answer(self, raw: RawValue) -> Plan:
        backend = self._backend
        request = await request_of(backend, raw, Question, answers.accept)
        async with backend.store.read() as db:
            policy = await backend.policy_of(db, request)
        spec = policy.spec
        is_check = request.kind == "check"
        # A check's text is its caller's to change.
        can_revise = Question.of(request).revise if is_check else None
        rules = GateRules.of(spec, await self._pipeline.policies.bar(policy), can_revise=can_revise)
        described = backend.config.agents.get(request.agent)
        return Plan(
            id=request.id,
            status=request.status,
            policy_version=policy.version,
            **vars(rules),
            drafter=CallOptions.of(backend, spec.drafter),
            judge=CallOptions.of(backend, spec.judge),
            own_draft=Draft(id=request.id) if is_check else None,
            uses_tools=bool(described and described.functions),
        )

    @activity.defn
    async def draft(self, draft: Draft) -> Draft:
        async def make(request: RequestRow, policy: Policy) -> Step:
            async with self._backend.store.read() as db:
                context = await context_of(db, request)
                previous, feedback = await _to_improve(db, draft) if draft.number else (None, None)
            return await self._pipeline.draft(policy, request.query, context, feedback=feedback, previous=previous)

        await once(self._backend, draft.id, "draft", draft.number, make)
        return draft

    @activity.defn
    async def judge(self, draft: DraftToJudge) -> Judgement:
        """A draft that passes is released with its verdict, so that its caller waits for no more trips to Temporal."""
        result: dict[str, Any] | None = None

        async def make(request: RequestRow, policy: Policy) -> Step:
            async with self._backend.store.read() as db:
                context, drafted = await context_of(db, request), await _recorded(db, draft)
            text = drafted.draft or ""
            return await self._pipeline.judge(policy, request.query, context, text, confidence=drafted.confidence)

        async def release_if_passed(tx: Transaction, step: Step) -> None:
            nonlocal result
            if not draft.bar or not (judged := _judgement(step)).passes(draft.bar):
                return
            # An attempt that Temporal gave up may end after the request was held, and must then change nothing.
            if (request := await requests.lock(tx, draft.id)).status == "running":
                result = result_of(await self._release(tx, request, draft, judged.verdict))

        return _judgement(await once(self._backend, draft.id, "verdict", draft.number, make, release_if_passed), result)

    @activity.defn
    async def ask_for_revision(self, drafting: Draft) -> None:
        async with self._backend.store.write() as tx:
            request = await requests.lock(tx, drafting.id)
            if request.status == "running" and not await steps.find(tx, request.id, "draft", drafting.number):
                _, feedback = await _to_improve(tx, drafting)
                await answers.ask_for_revision(tx, request, drafting.number, feedback)

    @activity.defn
    async def read_revision(self, redraft: RedraftWanted) -> Redraft:
        async with self._backend.store.write() as tx:
            request = await requests.lock(tx, redraft.id)
            waiting = (
                request.status == "running" and AnswerDetail.of(request).revision is not None and not redraft.give_up
            )
            await requests.change(
                tx, request, wake=False, detail=request.detail if waiting else answers.not_revising(request)
            )
            step = await steps.find(tx, redraft.id, "draft", redraft.number)
        return Redraft(waiting=waiting, draft=step and Draft(id=redraft.id, number=redraft.number))

    @activity.defn
    async def release(self, passed: Passed) -> dict[str, Any]:
        """Record a draft that passed the gate as the answer, unless a cancel came first."""
        async with self._backend.store.write() as tx:
            request = await requests.lock(tx, passed.draft.id)
            if request.status == "running":
                request = await self._release(tx, request, passed.draft, passed.verdict)
            else:
                request = await requests.change(tx, request, live=False, wake=False)
        return result_of(request)

    async def _release(self, tx: Transaction, request: RequestRow, draft: Draft, verdict: Verdict) -> RequestRow:
        return await answers.release(self._backend, tx, request, (await _recorded(tx, draft)).draft or "", verdict)

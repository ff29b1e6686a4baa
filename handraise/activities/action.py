"""The steps of the `action` workflow."""

from temporalio import activity
from temporalio.common import RawValue

from handraise.actions import lifecycle as actions
from handraise.actions.ruling import under_rules
from handraise.activities.calls import CallOptions, once
from handraise.activities.direct import request_of
from handraise.activities.review import ReviewToOpen
from handraise.core.actions.action import Call
from handraise.core.drafting.gate import Bar
from handraise.core.drafting.verdict import Verdict
from handraise.core.fields import Record
from handraise.core.learning.policy import Policy, Spec
from handraise.core.request import Status
from handraise.core.step import Step
from handraise.drafting.inputs import context_of
from handraise.drafting.pipeline import Pipeline
from handraise.maintenance.holding import hold
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.requests import RequestRow
from handraise.store.transaction import Transaction


class Screening(Record):
    """What the rules made of a call. One that is still running is for the judge."""

    status: Status
    judge: CallOptions
    bar: Bar
    lift: list[str] = []


class Cleared(Record):
    id: str
    score: float


class ActionActivities:
    def __init__(self, backend: Backend, pipeline: Pipeline) -> None:
        self._backend, self._pipeline = backend, pipeline

    @activity.defn
    async def begin_action(self, raw: RawValue) -> Screening:
        return await self._screen(await request_of(self._backend, raw, Call, actions.accept))

    @activity.defn
    async def screen_action(self, id: str) -> Screening:
        async with self._backend.store.read() as db:
            request = await requests.get(db, id)
        return await self._screen(request)

    async def _screen(self, request: RequestRow) -> Screening:
        backend = self._backend
        assessment = await actions.prepared(backend, request.agent, actions.call_of(request), request.caller)

        async def screen(tx: Transaction) -> tuple[RequestRow, list[str], Spec]:
            locked, lift = await requests.lock(tx, request.id), []
            if locked.status == "running":
                found = assessment(locked.agent)
                locked, lift = await actions.screen(backend, tx, locked, found), found.ruling.lift
            return locked, lift, (await backend.policy_of(tx, locked)).spec

        screened, lift, spec = await under_rules(backend, screen)
        # A threshold that `max_error` proves rests on answers, and says nothing about actions.
        bar = Bar(threshold=spec.gate.certainty)
        return Screening(status=screened.status, judge=CallOptions.of(backend, spec.judge), bar=bar, lift=lift)

    @activity.defn
    async def judge_action(self, id: str) -> Verdict:
        async def make(request: RequestRow, policy: Policy) -> Step:
            call = actions.call_of(request)
            async with self._backend.store.read() as db:
                context = await context_of(db, request)
            # `options` and the fitted gate are for the agent's answers, and a call is not one.
            spec = policy.spec.model_copy(update={"options": []})
            policy = policy.model_copy(update={"spec": spec, "fitted_gate": None})
            return await self._pipeline.judge(policy, call.query or "", context, call.text())

        return Verdict.model_validate((await once(self._backend, id, "verdict", 0, make)).verdict).for_gate()

    @activity.defn
    async def release_action(self, cleared: Cleared) -> None:
        """Allow a call that passed the gate, unless a cancel, a stricter rule or a full limit came first."""
        backend = self._backend

        async def release(tx: Transaction) -> None:
            request = await requests.lock(tx, cleared.id)
            if request.status != "running":
                return
            found = actions.assessed_as_sent(backend, request)
            request = await actions.screen(backend, tx, await requests.change(tx, request, score=cleared.score), found)
            if request.status == "running":
                await actions.release(backend, tx, request, found, "judge", rule=found.ruling.rule)

        await under_rules(backend, release)

    @activity.defn
    async def hold_action(self, review: ReviewToOpen) -> None:
        async def open_review(tx: Transaction) -> None:
            await hold(self._backend, tx, await requests.lock(tx, review.id), review.hold, review.number)

        await under_rules(self._backend, open_review)

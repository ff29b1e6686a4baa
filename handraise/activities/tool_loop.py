"""The steps of an answer whose model calls tools."""

import asyncio
import time
import uuid
from typing import Any

from pydantic import ValidationError
from temporalio import activity

from handraise.actions import claims
from handraise.actions import lifecycle as actions
from handraise.activities.calls import heartbeating, once
from handraise.activities.direct import STORED
from handraise.answers import tool_calls
from handraise.core.actions.action import ActionDetail, Call, Claim, Report
from handraise.core.actions.endings import ending
from handraise.core.actions.schemas import check_arguments
from handraise.core.drafting.model_choice import seconds
from handraise.core.drafting.tools import ToolCall, ToolResult, ToolSpec, Turn
from handraise.core.errors import ConfigError, Invalid, ModelFailure
from handraise.core.fields import Record, describe
from handraise.core.learning.policy import Policy
from handraise.core.request import AnswerDetail
from handraise.core.step import PlannedCall, Step, TurnDetail
from handraise.drafting.functions import Tool
from handraise.drafting.inputs import context_of
from handraise.drafting.named_models import NamedModels
from handraise.drafting.pipeline import Pipeline, bounded, draft_in, spent
from handraise.hosts.frameworks.attempt import raised, returned
from handraise.runtime.backend import Backend
from handraise.store import requests, steps
from handraise.store.requests import RequestRow
from handraise.store.transaction import Reader

MAX_CALLS = 20
"""In one turn."""


class TurnNumber(Record):
    id: str
    number: int


class Starting(Record):
    """An action's workflow, to start."""

    id: str
    tool: str
    input: dict[str, Any]
    """A reference to the stored call."""


class ToolLoopActivities:
    def __init__(self, backend: Backend, pipeline: Pipeline) -> None:
        self._backend, self._pipeline = backend, pipeline

    @activity.defn
    async def take_turn(self, wanted: TurnNumber) -> bool | str | None:
        """Whether the model gave a draft, and called no tools. Stored histories hold the draft itself, or None."""

        async def make(request: RequestRow, policy: Policy) -> Step:
            return await self._turn(request, policy, wanted.number)

        step = await once(self._backend, wanted.id, "turn", wanted.number, make)
        if step.draft is not None:
            async with self._backend.store.write() as tx:
                await steps.record(tx, wanted.id, Step(kind="draft", at=step.at, model=step.model, draft=step.draft))
        return step.draft is not None

    async def _turn(self, request: RequestRow, policy: Policy, number: int) -> Step:
        started, choice = time.monotonic(), policy.spec.drafter
        described = self._backend.config.agents.get(request.agent)
        if choice is None or described is None:
            raise ModelFailure("The agent is no longer in the config.")
        if AnswerDetail.of(request).restored:
            raise ModelFailure("The service was restored from a backup, and its next tool calls may have run already.")
        async with self._backend.store.read() as db:
            before = await _turns(db, request.id)
            results = [await _result(db, planned) for planned in before[-1].calls] if before else []
            context = None if before else await context_of(db, request)
        taken = TurnDetail(results=results)
        async with bounded(choice):
            functions = self._pipeline.models.tools(request.agent)
            tools = [tool.spec for tool in functions.values()]
            if context is not None:
                taken = TurnDetail(prompt=await self._pipeline.prompt(policy, request.query, context), tools=tools)
            first, *later = *before, taken
            assert first.prompt is not None
            turns = [Turn(message=turn.message, results=next.results) for turn, next in zip(before, later, strict=True)]
            model = self._pipeline.models.model(request.agent, "drafter", choice)
            reply = await model.generate(first.prompt, schema=first.prompt.schema, tools=first.tools, turns=turns)
        if reply.calls and number + 1 >= described.max_turns:
            raise ModelFailure(
                f"It still called tools after {described.max_turns} turns, which is max_turns.", spent=reply.spent()
            )
        if len(reply.calls) > MAX_CALLS:
            said = f"It made {len(reply.calls)} tool calls in one turn, and the limit is {MAX_CALLS}."
            raise ModelFailure(said, spent=reply.spent())
        calls = [_plan(request, call, first.tools, functions.get(call.name)) for call in reply.calls]
        detail = taken.model_copy(update={"message": reply.message, "calls": calls})
        return Step(
            kind="turn",
            draft=None if calls else await draft_in(reply, first.prompt),
            detail=detail,
            **spent(reply, started),
        )

    @activity.defn
    async def accept_calls(self, wanted: TurnNumber) -> list[Starting]:
        async with self._backend.store.write() as tx:
            answer = await requests.lock(tx, wanted.id)
            if answer.status != "running":
                return []
            turns = await _turns(tx, answer.id)
            calls = [_call(answer, p, turns[0].tools) for p in turns[wanted.number].calls if p.action]
            rows = await tool_calls.accept(self._backend, tx, answer, calls)
        # An answer that is retried or started again goes through its earlier turns, whose calls are over.
        open = [row for row in rows if row.live or ActionDetail.of(row).run in ("unclaimed", "claimed")]
        return [Starting(id=row.id, tool=ActionDetail.of(row).tool, input=STORED) for row in open]

    @activity.defn
    async def is_running(self, id: str) -> bool:
        async with self._backend.store.write() as tx:
            return (await requests.change(tx, await requests.lock(tx, id), wake=False)).status == "running"

    @activity.defn
    async def run_tool(self, id: str) -> None:
        """Safe to repeat: only the attempt that gets the claim runs the tool."""
        backend = self._backend
        async with heartbeating():
            async with backend.store.write() as tx:
                await backend.hold_config(tx)
                request = await actions.lapse_if_denied(backend, tx, await claims.lose(tx, await requests.lock(tx, id)))
                await tool_calls.show_wait(tx, request)
                answer, action = await requests.get(tx, request.detail.part_of or ""), claims.shown(request)
                if action.run != "unclaimed" or answer.status != "running":
                    return
                await claims.claim(backend, tx, request, Claim())
            limit = seconds(claims.rules_of(backend, request.agent).result_within)
            report = await _run(self._pipeline.models, action.tool, action.arguments, answer, limit)
            async with backend.store.write() as tx:
                request = await requests.lock(tx, id)
                await (claims.record(tx, request, report) if report else claims.lose(tx, request))


async def _run(
    models: NamedModels, name: str, arguments: dict[str, Any], answer: RequestRow, limit: float
) -> Report | None:
    """None if it did not end in time, so that nobody knows what it did."""
    try:
        tool = models.tools(answer.agent).get(name)
    except ConfigError as error:
        return raised(f"Nothing was done. {error.message}")
    if tool is None:
        return raised("The tool is no longer in the config, so nothing was done.")
    timeout = asyncio.timeout(None if limit == float("inf") else limit)
    try:
        async with timeout:
            return returned(await tool.run(arguments, answer.shown()))
    except Exception as error:
        return None if timeout.expired() else raised(error)


async def _turns(db: Reader, id: str) -> list[TurnDetail]:
    return [step.detail for step in await steps.of_request(db, id) if isinstance(step.detail, TurnDetail)]


def _call(answer: RequestRow, planned: PlannedCall, tools: list[ToolSpec]) -> Call:
    tool = next((tool for tool in tools if tool.name == planned.call.name), None)
    if tool is None:
        raise Invalid(f"There is no such tool. The tools are: {', '.join(tool.name for tool in tools)}.")
    return Call(
        id=planned.action,
        tool=tool.name,
        arguments=planned.call.arguments if planned.arguments is None else planned.arguments,
        parameters=tool.parameters,
        query=answer.query,
        # With no conversation of its own, a rejection still stands for the rest of this answer.
        conversation=answer.conversation or answer.id,
    )


def _plan(answer: RequestRow, call: ToolCall, tools: list[ToolSpec], function: Tool | None) -> PlannedCall:
    planned = PlannedCall(call=call, action=str(uuid.uuid4()))
    try:
        body = _call(answer, planned, tools)
        check_arguments(body.parameters or {}, body.arguments)
        if function is not None:
            planned = planned.model_copy(update={"arguments": function.completed(body.arguments)})
            _call(answer, planned, tools)  # A default may be one that an action cannot hold.
    except (Invalid, ValidationError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else error.message
        return PlannedCall(call=call, problem=f"It did not run. {cause}")
    return planned


async def _result(db: Reader, planned: PlannedCall) -> ToolResult:
    if planned.action is None or (request := await requests.find(db, planned.action)) is None:
        return ToolResult(call=planned.call, content=planned.problem or "Its record was erased.", is_error=True)
    action = claims.shown(request)
    return ToolResult(call=planned.call, content=ending(action), is_error=action.run != "succeeded")

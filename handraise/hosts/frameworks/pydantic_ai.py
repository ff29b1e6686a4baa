"""Pydantic AI: a capability that guards every tool of an agent, those of MCP servers too, and its output functions."""

import functools
import inspect
import json
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from pydantic_ai import (
    CallDeferred,
    DeferredToolRequests,
    DeferredToolResults,
    ModelRetry,
    RunContext,
    ToolDenied,
    ToolFailed,
    ToolReturn,
    _output,
)
from pydantic_ai._function_schema import FunctionSchema
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from handraise.core.actions.action import Action, Report
from handraise.hosts.frameworks.already_guarded import is_guarded
from handraise.hosts.frameworks.arguments import Arguments, Json, with_defaults
from handraise.hosts.frameworks.attempt import returned
from handraise.hosts.frameworks.guard import Guard, Ran, Refused, ToolUse, with_notes
from handraise.hosts.frameworks.origins import Origin, completed, conversation, of_pydantic_ai
from handraise.hosts.frameworks.signatures import Signature
from handraise.hosts.frameworks.values import Value

Call = Callable[[Json], Awaitable[Any]]
_OUR_KEY = "handraise"
"""In the metadata of each tool that the guarded toolset holds. It outlasts a change of the tool's name."""
_OWN_KINDS = ("tool-search", "capability-load")
"""Pydantic AI's own tools, which only show the model more tools."""


@dataclass
class GuardCapability(AbstractCapability[Any]):
    """`Agent(..., capabilities=[GuardCapability(guard)])`."""

    guard: Guard

    def get_ordering(self) -> CapabilityOrdering:
        """So that no other capability changes a call after the rules have seen it."""
        return CapabilityOrdering(position="innermost")

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, self.guard)

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Json, handler: Any
    ) -> Any:
        """For the tools that other capabilities add around the guarded toolset."""
        if _OUR_KEY in (tool_def.metadata or {}) or tool_def.tool_kind in _OWN_KINDS:
            return await handler(args)
        tools = ctx.tool_manager and ctx.tool_manager.tools
        return await _call_tool(self.guard, tool_def.name, args, ctx, (tools or {})[tool_def.name], handler)

    async def wrap_output_process(self, ctx: RunContext[Any], *, output_context: Any, output: Any, handler: Any) -> Any:
        token = _guarding.set((self.guard, ctx))
        try:
            return await handler(output)
        finally:
            _guarding.reset(token)


def results_for(requests: DeferredToolRequests | None, action: Action) -> DeferredToolResults | None:
    """The `deferred_tool_results` that resume a run which waits for this call. None if it does not wait for it.

    They decide nothing: each held call goes back to the guard, which runs it, refuses it or pauses the run again.
    """
    if requests is None:
        return None
    held = {
        call.tool_call_id: requests.metadata.get(call.tool_call_id, {}).get(_OUR_KEY) for call in requests.approvals
    }
    if action.id not in held.values():
        return None
    return requests.build_results(approvals={call_id: True for call_id, id in held.items() if id})


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    guard: Guard

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        return {name: _with_metadata(tool) for name, tool in (await self.wrapped.get_tools(ctx)).items()}

    async def call_tool(self, name: str, tool_args: Json, ctx: RunContext[Any], tool: ToolsetTool[Any]) -> Any:
        if (tool.tool_def.metadata or {}).get(_OUR_KEY) == "external":
            return await _hand_over(self.guard, name, tool_args, ctx, tool)
        return await _call_tool(
            self.guard, name, tool_args, ctx, tool, lambda args: self.wrapped.call_tool(name, args, ctx, tool)
        )


def _with_metadata(tool: ToolsetTool[Any]) -> ToolsetTool[Any]:
    """Pydantic AI gives an external tool's call straight to the program. As a function's call, it comes to us first."""
    definition, kind = tool.tool_def, tool.tool_def.kind
    metadata = {**(definition.metadata or {}), _OUR_KEY: kind}
    return replace(
        tool, tool_def=replace(definition, kind="function" if kind == "external" else kind, metadata=metadata)
    )


async def _hand_over(guard: Guard, name: str, args: Json, ctx: RunContext[Any], tool: ToolsetTool[Any]) -> Any:
    """To give the call to the program is the run that is recorded, so that it happens once."""
    is_handed_over = False

    async def hand_over(approved: Json) -> str:
        nonlocal is_handed_over
        if approved != with_defaults(tool.tool_def.parameters_json_schema, args):
            raise Refused(f"{name} did not run. It takes only your own arguments, so call it again with the edit.")
        is_handed_over = True
        return f"{name} was handed to the program that runs it."

    reply = await _call_tool(guard, name, args, ctx, tool, hand_over)
    if is_handed_over:
        raise CallDeferred
    return reply


async def _call_tool(
    guard: Guard, name: str, args: Json, ctx: RunContext[Any], tool: ToolsetTool[Any], call: Call
) -> Any:
    async def checked(approved: Json) -> Any:
        if tool.args_validator_func and approved != args:
            try:
                if inspect.isawaitable(result := tool.args_validator_func(ctx, **approved)):
                    await result
            except ModelRetry as error:
                raise Refused(f"{name} did not run. Its arguments do not fit: {error.message}") from None
        return await call(approved)

    schema = tool.tool_def.parameters_json_schema
    try:
        ran = await _run(guard, name, args, ctx, of_pydantic_ai(ctx), schema, tool.args_validator, checked)
    except Refused as refusal:
        if refusal.action and not refusal.action.allowed:
            return ToolDenied(str(refusal))
        raise ToolFailed(with_notes(refusal)) from None
    if ran.notice and isinstance(ran.value, ToolReturn):
        return replace(ran.value, return_value=[ran.notice, ran.value.return_value])
    return ran.with_notice() if ran.notice else ran.value


async def _run(
    guard: Guard, name: str, args: Json, ctx: RunContext[Any], origin: Origin, schema: Json, validator: Any, call: Call
) -> Ran:
    # The schema spreads out the fields of a function's only parameter.
    only = next(iter(args)) if len(args) == 1 else ""
    spread = only not in schema.get("properties", {only: 0}) and isinstance(Value(args.get(only)).shown, dict)

    def own(values: Json) -> Any:
        # Only a tool with no validator, such as an MCP server's, still lacks a default here.
        filled = with_defaults(schema, values) if values.keys() <= schema.get("properties", {}).keys() else values
        return values[only] if spread else filled

    def validate(given: Json) -> Any:
        return own(validator.validate_json(json.dumps(given), context=ctx.validation_context))

    sent = ctx._tool_call.args_as_dict() if ctx._tool_call else None
    use = ToolUse(name, Arguments(own(args), validate), origin, schema, _report, sent)
    return await guard.arun(use, lambda values: call({only: values} if spread else values))


def _report(value: Any) -> Report:
    return returned(value.return_value if isinstance(value, ToolReturn) else value)


# An output hook is told neither which function of a union will run, nor its parameters, nor of a choice's action.
# So the two functions through which Pydantic AI calls them are wrapped. Outside a guarded run, they are as they were.
_guarding: ContextVar[tuple[Guard, RunContext[Any]] | None] = ContextVar("handraise_output", default=None)
_execute_function, _execute_action = _output.execute_output_function, _output.execute_choice_action


def _output_origin(ctx: RunContext[Any]) -> Origin:
    """Output that comes as text has no call id. A stream asks for its output more than once."""
    origin = of_pydantic_ai(ctx)
    return replace(origin, key=origin.key or (ctx.conversation_id, ctx.run_id, ctx.run_step), pauses=None)


async def _output_function(
    function_schema: FunctionSchema, *, run_context: RunContext[Any], args: Json, **more: Any
) -> Any:
    def call(approved: Json) -> Awaitable[Any]:
        return _execute_function(function_schema, run_context=run_context, args=approved, **more)

    guarding, function = _guarding.get(), function_schema.function
    if guarding is None or guarding[1].run_id != run_context.run_id:
        return await call(args)
    if run_context.partial_output:  # A stream passes over this, and waits for more.
        raise ModelRetry(f"{function.__name__} runs only on the whole output.")
    schema, validator, origin = function_schema.json_schema, function_schema.validator, _output_origin(run_context)
    try:
        ran = await _run(guarding[0], function.__name__, args, run_context, origin, schema, validator, call)
    except Refused as refusal:
        raise ModelRetry(with_notes(refusal)) from None
    return Signature(function).result(ran.value) if ran.earlier else ran.value


async def _choice_action(action: Callable[[], Any]) -> Any:
    bound = functools.partial(action)
    if (guarding := _guarding.get()) is None or is_guarded(bound.func):
        return await _execute_action(action)
    guarded = functools.partial(guarding[0](raises=True)(bound.func), *bound.args, **bound.keywords)
    origin = completed(_output_origin(guarding[1]))
    try:
        with conversation(origin.conversation or "", query=origin.query, call_id=origin.request_id("", "", {})):
            return await _execute_action(guarded)
    except Refused as refusal:
        raise ModelRetry(with_notes(refusal)) from None


_output.execute_output_function, _output.execute_choice_action = _output_function, _choice_action

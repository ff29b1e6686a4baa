"""Pydantic AI: a capability that guards every tool of an agent, those of MCP servers too."""

import json
from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import RunContext, ToolDenied, ToolFailed, ToolReturn
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset
from pydantic_core import to_jsonable_python

from handraise.core.action import Report
from handraise.core.assessment import canonical
from handraise.core.fields import describe
from handraise.hosts.frameworks.attempt import returned
from handraise.hosts.frameworks.guard import Guard, Refused, Use, told
from handraise.hosts.frameworks.origins import of_pydantic_ai


@dataclass
class GuardCapability(AbstractCapability[Any]):
    """`Agent(..., capabilities=[GuardCapability(guard)])`."""

    guard: Guard

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, self.guard)


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    guard: Guard

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        schema = tool.tool_def.parameters_json_schema
        arguments = _as_in(schema, tool_args)

        async def execute(approved: dict[str, Any]) -> Any:
            args = tool_args
            if canonical(approved) != canonical(arguments):
                try:
                    args = tool.args_validator.validate_json(json.dumps(approved), context=ctx.validation_context)
                except ValidationError as error:
                    raise Refused(f"{name} did not run. Its arguments do not fit: {describe(error)}") from None
            return await self.wrapped.call_tool(name, args, ctx, tool)

        try:
            ran = await self.guard.arun(Use(name, arguments, of_pydantic_ai(ctx), schema, _report), execute)
        except Refused as refusal:
            if refusal.action and not refusal.action.allowed:
                return ToolDenied(str(refusal))
            raise ToolFailed(told(refusal, str(refusal))) from None
        if ran.notice and isinstance(ran.value, ToolReturn):
            return replace(ran.value, return_value=[ran.notice, ran.value.return_value])
        return ran.with_notice() if ran.notice else ran.value


def _as_in(schema: dict[str, Any], args: dict[str, Any]) -> dict[str, Any]:
    """Validated arguments in the shape of the schema, which spreads out the fields of a tool's only parameter."""
    arguments: dict[str, Any] = to_jsonable_python(args, by_alias=True, inf_nan_mode="strings")
    if len(arguments) == 1:
        [(name, value)] = arguments.items()
        if isinstance(value, dict) and name not in schema.get("properties", {name: None}):
            return value
    return arguments


def _report(value: Any) -> Report:
    return returned(value.return_value if isinstance(value, ToolReturn) else value)

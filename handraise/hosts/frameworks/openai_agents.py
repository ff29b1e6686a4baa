"""The OpenAI Agents SDK: guarded copies of an agent's function tools."""

import copy
import json
from collections.abc import Iterable
from typing import Any

from agents import FunctionTool, Tool, ToolTimeoutError
from agents.tool import (
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from handraise.core.endings import as_text
from handraise.hosts.frameworks.attempt import returned
from handraise.hosts.frameworks.guard import Guard, Refused, Use, told
from handraise.hosts.frameworks.origins import of_openai_agents


def guard_tools(guard: Guard, tools: Iterable[Tool]) -> list[Tool]:
    """`Agent(..., tools=guard_tools(guard, [lookup, refund]))`."""
    return [_guarded(guard, tool) for tool in tools]


def _guarded(guard: Guard, tool: Tool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise TypeError(f"Only function tools can be guarded, and this is a {type(tool).__name__}.")
    # The SDK turns a failure into an ordinary result, so the copy that runs raises, and the failure is recorded first.
    inner = set_function_tool_failure_error_function(copy.copy(tool), None)
    inner.timeout_behavior = "raise_exception"

    async def invoke(context: ToolContext[Any], raw: str) -> Any:
        async def execute(approved: dict[str, Any]) -> Any:
            context.tool_arguments = json.dumps(approved)
            return await invoke_function_tool(function_tool=inner, context=context, arguments=context.tool_arguments)

        try:
            arguments = json.loads(raw or "{}")
        except (ValueError, RecursionError):
            arguments = None
        if not isinstance(arguments, dict):
            return f"{tool.name} did not run. Its arguments must be one JSON object."
        try:
            ran = await guard.arun(
                Use(tool.name, arguments, of_openai_agents(context), tool.params_json_schema), execute
            )
        except Refused as refusal:
            return str(refusal)
        except ToolTimeoutError as error:
            if tool.timeout_behavior == "raise_exception":
                raise
            return told(error, str(error))
        except Exception as error:
            text = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=context, error=error
            )
            if text is None:
                raise
            return told(error, text)
        if ran.notice:
            return ran.with_notice()
        return as_text(returned(ran.value).result) if ran.earlier or tool.output_json_schema else ran.value

    outer = copy.copy(tool)
    # The time limit is for the tool, not for the person. An output schema would leave no room for a refusal.
    outer.on_invoke_tool, outer.timeout_seconds = invoke, None
    outer.output_json_schema = outer._output_type_adapter = None
    return outer

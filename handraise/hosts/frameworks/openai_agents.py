"""The OpenAI Agents SDK: guarded copies of function tools, and a guard for all that an agent can reach."""

import copy
import functools
import inspect
import json
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from agents import (
    AgentBase,
    FunctionTool,
    Handoff,
    ItemHelpers,
    ModelBehaviorError,
    RunContextWrapper,
    RunState,
    Tool,
    ToolTimeoutError,
)
from agents._function_tool_arguments import PreparedFunctionArguments
from agents.agent_tool_state import (
    get_agent_tool_resume_state,
    get_agent_tool_state_scope,
    has_pending_agent_tool_run,
    peek_agent_tool_run_result,
)
from agents.tool import (
    invoke_function_tool,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext
from agents.util._approvals import evaluate_needs_approval_setting
from pydantic import ValidationError

from handraise.core.actions.action import Action
from handraise.core.actions.endings import as_text
from handraise.core.fields import describe
from handraise.hosts.frameworks.already_guarded import is_guarded, mark_guarded
from handraise.hosts.frameworks.arguments import Arguments, Json, with_defaults
from handraise.hosts.frameworks.attempt import returned
from handraise.hosts.frameworks.guard import Guard, Refused, ToolUse, with_notes
from handraise.hosts.frameworks.origins import (
    Origin,
    completed,
    conversation,
    of_openai_agents,
    of_paused_openai_agents,
)
from handraise.hosts.frameworks.pauses import Paused
from handraise.hosts.frameworks.values import Value, same

A = TypeVar("A", bound=AgentBase[Any])


def guard_tools(guard: Guard, tools: Iterable[Tool]) -> list[Tool]:
    """`Agent(..., tools=guard_tools(guard, [lookup, refund]))`."""
    return [_guarded(guard, tool) for tool in tools]


def guard_agent(guard: Guard, agent: A) -> A:
    """Guard an agent's tools and MCP servers, and those of each agent that it calls or hands off to. It is changed."""
    agents: list[AgentBase[Any]] = [agent]
    for each in agents:
        agents += [other for other in _reached_by(each) if not any(other is known for known in agents)]
    for each in agents:
        if getattr(each, "capabilities", None):
            raise TypeError(f"The sandbox of {each.name} adds tools that cannot be guarded.")
        _check_handoffs(each)
    # Nothing is changed until every tool has proved to be one that can be guarded.
    for each, tools in [(each, guard_tools(guard, each.tools)) for each in agents]:
        each.tools = tools
        _guard_servers(guard, each)
    return agent


def let_go_on(state: RunState[Any, Any], action: Action) -> bool:
    """Have a saved state go on with this call when it is run. False if it does not wait for it.

    That decides nothing: the call goes back to the guard, which runs it or refuses it.
    """
    turn_input = ItemHelpers.input_to_new_input_list(state._original_input)
    for item in state.get_interruptions():
        with conversation(action.conversation or ""):
            origin = completed(of_paused_openai_agents(turn_input, item.call_id or ""))
        sent = _object_in(item.arguments)
        if sent is not None and action.id == origin.request_id(action.agent, action.tool, sent):
            state.approve(item)
            return True
    return False


def _object_in(raw: str | None) -> Json | None:
    try:
        sent = json.loads(raw or "{}")
    except (ValueError, RecursionError):
        return None
    return sent if isinstance(sent, dict) else None


def _pausing(guard: Guard, context: RunContextWrapper[Any], call_id: str) -> Origin | None:
    """The call's origin, if its run pauses when it is held."""
    if not guard.interrupt:
        return None
    origin = of_paused_openai_agents(context.turn_input, call_id)
    if completed(origin).conversation is None:
        warnings.warn("A held call can pause its run only inside handraise.conversation(NAME).", stacklevel=1)
        return None
    return origin


def _reached_by(agent: AgentBase[Any]) -> list[AgentBase[Any]]:
    found = [getattr(tool, "_agent_instance", None) for tool in agent.tools]
    for each in getattr(agent, "handoffs", ()):
        found.append((each._agent_ref and each._agent_ref()) if isinstance(each, Handoff) else each)
    return [each for each in found if isinstance(each, AgentBase)]


def _guard_servers(guard: Guard, agent: AgentBase[Any]) -> None:
    listing = agent.get_mcp_tools

    async def get_mcp_tools(run_context: RunContextWrapper[Any]) -> list[Tool]:
        return guard_tools(guard, await listing(run_context))

    vars(agent)["get_mcp_tools"] = mark_guarded(get_mcp_tools)


def _check_handoffs(agent: AgentBase[Any]) -> None:
    for each in getattr(agent, "handoffs", ()):
        if isinstance(each, Handoff):
            invoke: Any = each.on_invoke_handoff
            made = each._agent_ref is not None and isinstance(invoke, functools.partial)
            callback = _enclosed(invoke.args[0]).get("on_handoff") if made else invoke
            if callback is not None and not is_guarded(callback):
                raise TypeError(
                    f"The handoff {each.tool_name} runs {getattr(callback, '__name__', 'a function')}, which no rule "
                    "would see. Put @guard(raises=True) on that function."
                )


def _checking(enabled: Any) -> Callable[[RunContextWrapper[Any], AgentBase[Any]], Any]:
    """A tool first meets its agent in `is_enabled`, before the model is called."""

    def is_enabled(context: RunContextWrapper[Any], agent: AgentBase[Any]) -> Any:
        if agent.mcp_servers and not is_guarded(agent.get_mcp_tools):
            names = ", ".join(server.name for server in agent.mcp_servers)
            raise TypeError(f"No rule would see the tools of the MCP server {names}. Use guard_agent(guard, agent).")
        _check_handoffs(agent)
        return enabled(context, agent) if callable(enabled) else enabled

    return is_enabled


def _enclosed(function: Any) -> dict[str, Any]:
    """The SDK keeps what it knows of a user's function only in closures."""
    return dict(inspect.getclosurevars(function).nonlocals)


class _Parameters:
    """How a tool turns JSON into values, and how it is given values that it will not validate again."""

    def __init__(self, tool: FunctionTool) -> None:
        self._tool, invoker = tool, tool.on_invoke_tool
        self._prepare = self._function = self._adapter = None
        if hasattr(tool, "__wrapped__"):
            self._prepare = invoker.prepare_arguments("[]", tool.name).owner  # type: ignore[attr-defined]
            self._function = _enclosed(self._prepare)["schema"]
        elif tool._is_agent_tool:
            self._adapter = _enclosed(invoker._invoke_tool_impl)["params_adapter"]  # type: ignore[attr-defined]

    def validate(self, given: Json) -> Any:
        if self._function is not None:
            return self._function.params_pydantic_model(**copy.deepcopy(given))
        if self._adapter is not None:
            return self._adapter.validate_python(copy.deepcopy(given))
        return with_defaults(self._tool.params_json_schema, given)

    def hand_over(self, context: ToolContext[Any], values: Any, sent: Json) -> None:
        approved = Value(values).revealed
        if self._adapter is not None:
            approved = self._input_for(approved, sent)
        context.tool_arguments = json.dumps(approved)
        if self._function is not None:
            call = self._function.to_call_args(values)
            context._function_tool_arguments = PreparedFunctionArguments(self._prepare, context.tool_arguments, *call)

    def _input_for(self, approved: Json, sent: Json) -> Json:
        """An agent that is a tool takes only JSON, and validates it. So it is given JSON that comes out as approved."""
        for given in (approved | sent, approved):
            try:
                if same(Value(self.validate(given)).revealed, approved):
                    return given
            except ValidationError:
                continue
        raise Refused(f"{self._tool.name} did not run. Its validators would change the arguments that were approved.")


def _guarded(guard: Guard, tool: Tool) -> FunctionTool:
    if not isinstance(tool, FunctionTool):
        raise TypeError(f"Only function tools can be guarded, and {tool.name} is a {type(tool).__name__}.")
    if is_guarded(tool.on_invoke_tool, by=guard):
        return tool
    # The SDK turns a failure into an ordinary result, so the copy that runs raises, and the failure is recorded first.
    inner = set_function_tool_failure_error_function(copy.copy(tool), None)
    inner.timeout_behavior = "raise_exception"
    parameters, paused = _Parameters(tool), _PausedCalls()

    async def run(context: ToolContext[Any], sent: Json) -> Any:
        async def execute(values: Any) -> Any:
            parameters.hand_over(context, values, sent)
            result = await invoke_function_tool(function_tool=inner, context=context, arguments=context.tool_arguments)
            if _has_paused(context):
                paused.add(context, sent, origin)
                raise Paused(result)
            return result

        try:
            arguments = Arguments(parameters.validate(sent), parameters.validate)
        except ValidationError as error:
            raise ModelBehaviorError(f"Invalid JSON input for tool {tool.name}: {describe(error)}") from None
        origin = _pausing(guard, context, context.tool_call_id) or (
            paused.origin(context, sent) if tool._is_agent_tool else of_openai_agents(context)
        )
        use = ToolUse(tool.name, arguments, origin, tool.params_json_schema, sent=sent)
        ran = await guard.arun(use, execute)
        if ran.notice:
            return ran.with_notice()
        return as_text(returned(ran.value).result) if ran.earlier or tool.output_json_schema else ran.value

    async def invoke(context: ToolContext[Any], raw: str) -> Any:
        if (sent := _object_in(raw)) is None:
            return f"{tool.name} did not run. Its arguments must be one JSON object."
        try:
            return await run(context, sent)
        except Paused as pause:
            return pause.value
        except Refused as refusal:
            return str(refusal)
        except ToolTimeoutError as error:
            if tool.timeout_behavior == "raise_exception":
                raise
            return with_notes(error)
        except Exception as error:
            text = await maybe_invoke_function_tool_failure_error_function(
                function_tool=tool, context=context, error=error
            )
            if text is None:
                raise
            return with_notes(error, text)

    async def needs_approval(context: RunContextWrapper[Any], sent: Json, call_id: str) -> bool:
        if await evaluate_needs_approval_setting(tool.needs_approval, context, sent, call_id):
            return True
        if (origin := _pausing(guard, context, call_id)) is None:
            return False
        try:
            arguments = Arguments(parameters.validate(sent), parameters.validate)
        except ValidationError:  # The call itself will tell the model.
            return False
        return await guard.is_held(ToolUse(tool.name, arguments, origin, tool.params_json_schema, sent=sent))

    outer = copy.copy(tool)
    if guard.interrupt:
        outer.needs_approval = needs_approval
    # The time limit is for the tool, not for the person. An output schema would leave no room for a refusal.
    outer.on_invoke_tool, outer.timeout_seconds = mark_guarded(invoke, by=guard), None
    outer.output_json_schema = outer._output_type_adapter = None
    outer.is_enabled = tool.is_enabled and _checking(tool.is_enabled)
    return outer


def _nested_run(context: ToolContext[Any]) -> Any:
    """An agent that is a tool returns when one of its own tools needs approval, and is called again to go on."""
    scope = get_agent_tool_state_scope(context)
    return context.tool_call and peek_agent_tool_run_result(context.tool_call, scope_id=scope)


def _has_paused(context: ToolContext[Any]) -> bool:
    """A run that has gone on and ended leaves the state that it was resumed from."""
    nested = _nested_run(context)
    return has_pending_agent_tool_run(nested) and get_agent_tool_resume_state(nested) is None


class _PausedCalls:
    """The calls to an agent that have paused in this process, for a model whose call ids do not tell runs apart."""

    def __init__(self) -> None:
        self._calls: deque[tuple[object, Origin]] = deque(maxlen=1000)

    def origin(self, context: ToolContext[Any], sent: Json) -> Origin:
        origin = of_openai_agents(context)
        if origin.key is not None:
            return origin
        for call in list(self._calls) if _nested_run(context) else ():
            if call[0] == (context.tool_call_id, sent):
                self._calls.remove(call)
                return call[1]
        return replace(origin, key=(uuid.uuid4().hex,))

    def add(self, context: ToolContext[Any], sent: Json, origin: Origin) -> None:
        self._calls.append(((context.tool_call_id, sent), origin))

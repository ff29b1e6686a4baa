"""LangChain and LangGraph: middleware that guards every tool of an agent, whoever wrote it."""

from collections.abc import Awaitable, Callable
from typing import Any, Self

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt.tool_node import ToolCallRequest, ToolNode
from langgraph.types import Command

from handraise.core.actions.action import Report
from handraise.core.actions.endings import ending
from handraise.core.errors import ConfigError
from handraise.hosts.frameworks.arguments import Arguments, Json, with_defaults
from handraise.hosts.frameworks.attempt import raised, returned
from handraise.hosts.frameworks.guard import Guard, Ran, Refused, ToolUse
from handraise.hosts.frameworks.origins import of_langchain
from handraise.hosts.frameworks.values import Value, json_name

Reply = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """`create_agent(..., middleware=[..., GuardMiddleware(guard)])`. Put it last, so that it sees the final call."""

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]) -> Reply:
        call = _Call(request)
        if call.use is None:
            return handler(call.failing())
        try:
            return _reply(request, self._guard.run(call.use, lambda values: handler(call.on(values))))
        except Refused as refusal:
            return _message(request, str(refusal), status="error")

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        call = _Call(request)
        if call.use is None:
            return await handler(call.failing())
        try:
            ran = await self._guard.arun(call.use, lambda values: handler(call.on(values)))
        except Refused as refusal:
            return _message(request, str(refusal), status="error")
        return _reply(request, ran)


class _Call:
    """LangChain validates inside the tool. So we validate first, and pass on a copy of the tool that does not."""

    def __init__(self, request: ToolCallRequest) -> None:
        self._request, self._tool, call = request, request.tool, request.tool_call
        self._schema = convert_to_openai_tool(self._tool)["function"].get("parameters") if self._tool else None
        self._injected: Json = {}
        self._fields: dict[str, str] = {}
        self.use: ToolUse | None = None
        """None if the arguments do not validate."""
        try:
            arguments = Arguments(self._validated(call["args"]), self._validated)
        except Exception as error:
            self._error = error
            return
        origin = of_langchain(call["id"], request.runtime.config if request.runtime else None, request.state)
        # LangChain drops an argument that the tool does not take, so a misspelt edit would be lost without a word.
        closed = {"additionalProperties": False} | self._schema if self._schema else None
        self.use = ToolUse(call["name"], arguments, origin, closed, _report, sent=call["args"])

    def _validated(self, given: Json) -> Json:
        tool, call = self._tool, self._request.tool_call
        if tool is None:
            return given
        if not isinstance(tool.args_schema, type):
            given = with_defaults(self._schema, given)
        whole = ToolNode([])._inject_tool_args({**call, "args": dict(given)}, self._request.runtime, tool)["args"]
        parsed = dict(tool._parse_input(whole, call["id"]))  # type: ignore[arg-type]
        own = tool._filter_injected_args(parsed)
        self._injected = {name: value for name, value in parsed.items() if name not in own}
        self._fields = {json_name(tool.args_schema, name): name for name in own}
        return {shown: own[name] for shown, name in self._fields.items()}

    def on(self, values: Json) -> ToolCallRequest:
        parsed = [self._injected | {self._fields.get(name, name): value for name, value in values.items()}]
        revealed = Value(values).revealed

        def parse(*_: object) -> Json:
            if not parsed or request.tool_call["args"] != revealed:
                raise _not_last(request)
            return parsed.pop()

        request = self._with(parse, Value(values).revealed)
        return request

    def failing(self) -> ToolCallRequest:
        """The call with its error, for LangChain to word as the tool's settings say."""

        def parse(*_: object) -> Json:
            raise self._error

        return self._with(parse, self._request.tool_call["args"])

    def _with(self, parse: Callable[..., Json], args: Json) -> ToolCallRequest:
        request, tool = self._request, self._tool
        if tool is not None:
            # The original's methods, so that a tool which keeps state keeps it in the original.
            methods = {"_parse_input": parse, "_run": tool._run, "_arun": tool._arun}
            tool = tool.model_copy()
            vars(tool).update(methods)
        return _FinalRequest({**request.tool_call, "args": args}, tool, request.state, request.runtime)


class _FinalRequest(ToolCallRequest):
    """A call that the rules have seen, which later middleware may not turn into another."""

    def override(self, **overrides: Any) -> Self:
        tool: BaseTool | None = overrides.get("tool", self.tool)
        if tool is not self.tool or overrides.get("tool_call", self.tool_call) != self.tool_call:
            raise _not_last(self)
        return super().override(**overrides)  # type: ignore[return-value]


def _not_last(request: ToolCallRequest) -> ConfigError:
    return ConfigError(
        f"Middleware after GuardMiddleware changes or repeats the call to {request.tool_call['name']}, "
        "so the rules would not see what runs. Put GuardMiddleware last."
    )


def _message(request: ToolCallRequest, content: str, **more: Any) -> ToolMessage:
    return ToolMessage(content, name=request.tool_call["name"], tool_call_id=request.tool_call["id"], **more)


def _messages(reply: object) -> list[ToolMessage]:
    """A tool may answer with a command that carries its message, or with several."""
    if isinstance(reply, Command):
        return _messages(reply.update.get("messages") if isinstance(reply.update, dict) else reply.update)
    if isinstance(reply, list):
        return [message for item in reply for message in _messages(item)]
    return [reply] if isinstance(reply, ToolMessage) else []


def _report(reply: Reply) -> Report:
    for message in _messages(reply)[-1:]:
        return raised(message.text) if message.status == "error" else returned(message.content)
    return Report()


def _reply(request: ToolCallRequest, ran: Ran) -> Reply:
    if ran.earlier:
        return _message(request, ending(ran.action))
    for message in _messages(ran.value)[-1:] if ran.notice else ():
        content = message.content
        message.content = (
            f"{ran.notice}\n\n{content}"
            if isinstance(content, str)
            else [{"type": "text", "text": ran.notice}, *content]
        )
    reply: Reply = ran.value
    return reply

"""LangChain and LangGraph: middleware that guards every tool of an agent, whoever wrote it."""

from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import ToolMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command

from handraise.core.action import Report
from handraise.core.endings import ending
from handraise.hosts.frameworks.attempt import raised, returned
from handraise.hosts.frameworks.guard import Guard, Ran, Refused, Use
from handraise.hosts.frameworks.origins import of_langchain

Reply = ToolMessage | Command[Any]


class GuardMiddleware(AgentMiddleware[Any, Any]):
    """`create_agent(..., middleware=[..., GuardMiddleware(guard)])`. Put it last, so that it sees the final call."""

    def __init__(self, guard: Guard) -> None:
        super().__init__()
        self._guard = guard

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Reply]) -> Reply:
        try:
            return _reply(request, self._guard.run(_use(request), lambda approved: handler(_on(request, approved))))
        except Refused as refusal:
            return _message(request, str(refusal), status="error")

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Reply]]
    ) -> Reply:
        try:
            ran = await self._guard.arun(_use(request), lambda approved: handler(_on(request, approved)))
        except Refused as refusal:
            return _message(request, str(refusal), status="error")
        return _reply(request, ran)


def _use(request: ToolCallRequest) -> Use:
    call = request.tool_call
    origin = of_langchain(call["id"], request.runtime.config if request.runtime else None, request.state)
    schema = convert_to_openai_tool(request.tool)["function"].get("parameters") if request.tool else None
    # LangChain drops an argument that the tool does not take, so a misspelt edit would be lost without a word.
    closed = {"additionalProperties": False} | schema if schema else None
    return Use(call["name"], call["args"], origin, closed, _report)


def _on(request: ToolCallRequest, approved: dict[str, Any]) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": approved})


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

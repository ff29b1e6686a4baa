"""MCP's tasks: a handle for a call that takes long, which the client polls.

They are part of protocol 2025-11-25, where the client asks for one, and an extension of 2026-07-28, where the server
chooses. A held call gets a task of ours. A task of the server's passes through, and its end is recorded.
"""

import asyncio
import secrets
from dataclasses import dataclass, field
from datetime import UTC, datetime

from mcp.types import (
    CLIENT_CAPABILITIES_META_KEY,
    INTERNAL_ERROR,
    INVALID_PARAMS,
    METHOD_NOT_FOUND,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    ErrorData,
)

from handraise.core.actions.action import Action
from handraise.core.errors import HandraiseError, NotFound
from handraise.gateway import waiting
from handraise.gateway.call import ToolCall
from handraise.gateway.link import Link
from handraise.gateway.messages import Json, OpenRequest, Reply, complete, envelope_of, list_at, object_at
from handraise.gateway.tools import digest

EXTENSION = "io.modelcontextprotocol/tasks"
METHODS = ("tasks/get", "tasks/result", "tasks/update", "tasks/cancel")
_RELATED = "io.modelcontextprotocol/related-task"
_OURS = "handraise-"
_POLL_MS = 2000
_KEEP_SECONDS = 600
_ENDED = ("completed", "failed", "cancelled")


def wants_task(params: Json) -> bool:
    if envelope := envelope_of(params):
        return EXTENSION in object_at(envelope, CLIENT_CAPABILITIES_META_KEY, "extensions")
    return isinstance(params.get("task"), dict)


def with_capability(result: Json, params: Json) -> Json:
    """The server's side of a handshake or of discovery, with tasks added."""
    has = object_at(result, "capabilities")
    if envelope_of(params):
        return result | {"capabilities": has | {"extensions": {EXTENSION: {}} | object_at(has, "extensions")}}
    requests: Json = object_at(has, "tasks", "requests") | {"tools": {"call": {}}}
    return result | {"capabilities": has | {"tasks": {"cancel": {}} | object_at(has, "tasks") | {"requests": requests}}}


def with_task_support(result: Json) -> Json:
    """Under 2025-11-25, a client may ask for a task only where the tool's entry in the list allows that."""

    def allowing(tool: Json) -> Json:
        execution = object_at(tool, "execution")
        is_required = execution.get("taskSupport") == "required"
        return tool if is_required else tool | {"execution": execution | {"taskSupport": "optional"}}

    listed = result.get("tools")
    return result | {"tools": [allowing(object_at(tool)) for tool in listed]} if isinstance(listed, list) else result


def _refusal(method: str, params: Json) -> ErrorData | None:
    """Why this client cannot ask this about any task."""
    if method == ("tasks/result" if envelope_of(params) else "tasks/update"):  # It is of the other protocol.
        return ErrorData(code=METHOD_NOT_FOUND, message="Method not found")
    if envelope_of(params) and not wants_task(params):
        needed: Json = {"requiredCapabilities": {"extensions": {EXTENSION: {}}}}
        return ErrorData(code=MISSING_REQUIRED_CLIENT_CAPABILITY, message=f"This needs {EXTENSION}.", data=needed)
    return None


def no_such_task(method: str, params: Json) -> ErrorData:
    return _refusal(method, params) or ErrorData(code=INVALID_PARAMS, message="There is no such task.")


def _tells_outcome(state: Json) -> bool:
    """Under 2025-11-25, the state of a completed task lacks the result, which the client must still fetch."""
    return state.get("status") in _ENDED and (state["status"] != "completed" or "result" in state)


def _now() -> str:
    return datetime.now(UTC).isoformat()


@dataclass
class _Task:
    id: str
    call: ToolCall
    created: str = field(default_factory=_now)
    is_cancelled: bool = False
    answers: Json = field(default_factory=dict)

    @property
    def reply(self) -> Reply | None:
        outcome = self.call.outcome
        return outcome.result() if outcome and outcome.done() and not outcome.cancelled() else None

    def state(self, params: Json) -> Json:
        reply, is_modern = self.reply, bool(envelope_of(params))
        state: Json = {"taskId": self.id, "createdAt": self.created, "lastUpdatedAt": _now()}
        state |= {"ttlMs": None, "pollIntervalMs": _POLL_MS} if is_modern else {"ttl": None, "pollInterval": _POLL_MS}
        if self.is_cancelled:
            return state | {"status": "cancelled"}
        if reply is None or self.call.server_task:
            return state | {"status": "working", "statusMessage": self.call.status}
        if isinstance(reply, ErrorData):
            error = {"error": reply.model_dump(exclude_none=True)} if is_modern else {}
            return state | {"status": "failed", "statusMessage": reply.message} | error
        if not is_modern:
            # Even with `isError`: clients fetch no result for a failed task, and the model would not read the reason.
            return state | {"status": "completed"}
        if reply.get("resultType") == "input_required":
            asking = {key: each for key, each in object_at(reply, "inputRequests").items() if key not in self.answers}
            return state | ({"status": "input_required", "inputRequests": asking} if asking else {"status": "working"})
        return state | {"status": "completed", "result": reply}


class Tasks:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._tasks: dict[str, _Task] = {}

    async def begin(self, call: ToolCall, asked: OpenRequest) -> Reply:
        """Answer the `tools/call` of a client that has tasks, after the call's first step."""
        is_modern = bool(envelope_of(call.params))
        if call.outcome is not None and (is_modern or (call.tool and call.tool.takes_tasks)):
            reply = await waiting.result(call, asked)
            if call.server_task:
                self._tasks[call.server_task] = _Task(call.server_task, call)
            if call.server_task or is_modern or isinstance(reply, ErrorData):
                return reply
        task = _Task(_OURS + secrets.token_hex(16), call)
        self._tasks[task.id] = task
        self._remember(task)
        state = task.state(call.params)
        return {"resultType": "task"} | state if is_modern else {"task": state}

    def _key(self, id: str) -> str:
        return digest(self._link.caller.token, self._link.gateway.server.identity, id)

    def _remember(self, task: _Task) -> None:
        key, known = self._key(task.id), task.call.remembered
        if task.id.startswith(_OURS) and all(known) and self._link.gateway.unheard.read(key) != known:
            self._link.gateway.unheard.keep(key, *known)

    async def _recall(self, id: str, params: Json) -> _Task | None:
        """A task from another connection, or from before a restart. The service has its call."""
        gateway = self._link.gateway
        if not (known := gateway.unheard.read(self._key(id))):
            return None
        try:
            action = await (await gateway.service.client(self._link.caller.token)).get(known[1])
        except NotFound:
            return None
        assert isinstance(action, Action)
        call = ToolCall.of_action(self._link, action, params, known)
        return self._tasks.setdefault(id, _Task(id, call, action.created_at.isoformat()))

    def knows(self, params: Json) -> bool:
        id = params.get("taskId")
        return isinstance(id, str) and (id in self._tasks or id.startswith(_OURS))

    async def answer(self, asked: OpenRequest) -> Reply:
        method, params = asked.request.method, asked.params
        if refusal := _refusal(method, params):
            return refusal
        try:
            task = self._tasks.get(params["taskId"]) or await self._recall(params["taskId"], params)
        except HandraiseError as error:
            return ErrorData(code=INTERNAL_ERROR, message=error.message)
        if task is None:
            return no_such_task(method, params)
        if method != "tasks/cancel" and not task.is_cancelled:
            await self._advance(task, asked)
        if task.call.server_task:
            return await self._pass_on(task, asked)
        if method == "tasks/cancel":
            return await self._cancel(task, params)
        state = task.state(params)
        if _tells_outcome(state) or (method == "tasks/result" and state["status"] in _ENDED):
            self._heard(task)
        if method != "tasks/result":
            return complete(state if method == "tasks/get" else {}, params)
        reply = task.reply or ErrorData(code=INVALID_PARAMS, message="The task was cancelled.")
        return reply if isinstance(reply, ErrorData) else _related(reply, task.id)

    async def _advance(self, task: _Task, asked: OpenRequest) -> None:
        reply = task.reply
        if isinstance(reply, dict) and reply.get("resultType") == "input_required":
            task.answers |= object_at(asked.params, "inputResponses")
            if task.answers.keys() >= object_at(reply, "inputRequests").keys():
                task.call.heard()
                task.call, task.answers = task.call.with_answers(reply, task.answers), {}
        await waiting.step_in_time(task.call)
        if asked.request.method == "tasks/result":
            await waiting.until_outcome(task.call, asked)
        self._remember(task)
        if task.call.outcome is not None:  # A quick tool then needs no further poll.
            await asyncio.wait([task.call.outcome], timeout=None if asked.request.method == "tasks/result" else 1)

    async def _cancel(self, task: _Task, params: Json) -> Reply:
        if task.state(params)["status"] not in _ENDED:
            task.is_cancelled = True
            await task.call.withdraw()
            self._link.gateway.unheard.forget(self._key(task.id))
            self._heard(task)
        elif not envelope_of(params):
            return ErrorData(code=INVALID_PARAMS, message="The task has already ended.")
        return complete({}, params) if envelope_of(params) else task.state(params)

    async def _pass_on(self, task: _Task, asked: OpenRequest) -> Reply:
        """The server runs the call as a task of its own, so the end of that is the call's result."""
        call, method = task.call, asked.request.method
        reply = await self._link.upstream.ask(method, asked.params | {"taskId": call.server_task}, id=asked.alias)
        if method == "tasks/result":
            reply = await call.finish(reply)
            self._heard(task)
            return reply if isinstance(reply, ErrorData) else _related(reply, task.id)
        if isinstance(reply, ErrorData):
            return reply
        status = reply.get("status")
        if status == "completed" and "result" in reply:
            reply = reply | {"result": await call.finish(object_at(reply, "result"))}
        elif status == "failed":
            said = object_at(reply, "error").get("message") or reply.get("statusMessage") or "The task failed."
            await call.finish(ErrorData(code=INTERNAL_ERROR, message=str(said)))
        elif status == "cancelled":
            await call.record_unknown()
        if _tells_outcome(reply):
            self._heard(task)
        return reply | {"taskId": task.id} if "taskId" in reply else reply

    def _heard(self, task: _Task) -> None:
        task.call.heard()
        asyncio.get_running_loop().call_later(_KEEP_SECONDS, self._tasks.pop, task.id, None)

    def listed(self, result: Json, params: Json) -> Json:
        """A page of the server's `tasks/list`, with our tasks on the first."""
        ours = [task for task in self._tasks.values() if task.id.startswith(_OURS)]
        behind = [task.call.server_task for task in ours]
        shown = [each for each in list_at(result, "tasks") if object_at(each).get("taskId") not in behind]
        return result | {"tasks": shown + [task.state(params) for task in ours if "cursor" not in params]}

    def renamed(self, params: Json) -> Json:
        """A message of the server's about a task that stands behind one of ours, under the id that the client has."""
        about = params.get("taskId") or object_at(params, "_meta", _RELATED).get("taskId")
        for task in self._tasks.values() if about else ():
            if task.call.server_task == about != task.id:
                return params | {"taskId": task.id} if "taskId" in params else _related(params, task.id)
        return params

    async def close(self) -> None:
        await asyncio.gather(*(task.call.record_unknown() for task in self._tasks.values()))


def _related(result: Json, id: str) -> Json:
    return result | {"_meta": object_at(result, "_meta") | {_RELATED: {"taskId": id}}}

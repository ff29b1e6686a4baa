"""One `tools/call` as an action: ruled on, held, claimed, run at most once, and recorded."""

import asyncio
import functools
import uuid
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Self

from mcp.types import ErrorData

from handraise.client import Client
from handraise.core.actions.action import Action, Place, Report
from handraise.core.actions.endings import edit_notice, ending
from handraise.core.errors import Conflict, HandraiseError, Invalid, NotFound, TooLarge, Unavailable
from handraise.core.risk import Tier, classify
from handraise.core.text import excerpt
from handraise.gateway.link import Link
from handraise.gateway.messages import Json, Reply, complete, envelope_of, no_result, object_at, text_block, text_of
from handraise.gateway.tools import Tool, digest
from handraise.gateway.upstream import Lost
from handraise.hosts.coding import desktop
from handraise.hosts.coding.conversations import conversation_of_call, conversation_of_chat
from handraise.hosts.frameworks.attempt import Attempt, raised, returned
from handraise.hosts.frameworks.origins import Origin

CONVERSATION, METADATA = "handraise/conversation", "handraise/metadata"
"""Keys that a client may put in a call's `_meta`."""

_LEASE = 30
_RECORD_PATIENCE = 60
_STALE = timedelta(days=1)
# Some JSON decoders match keys in any case, and would read `Arguments` in place of what the rules saw.
_PARAMS = ("name", "arguments", "_meta", "task", "inputResponses", "requestState")


class ToolCall:
    """It moves only when `step` is called, and that takes a client's request. So nothing runs with nobody there."""

    def __init__(self, link: Link, params: Json, known: list[str] | None = None) -> None:
        """`known` is `remembered` of an earlier process's call."""
        self._link, self._gateway = link, link.gateway
        self.params = {key: params[key] for key in _PARAMS if key in params}
        self.name: str = params["name"]
        self._arguments, self._meta = object_at(params, "arguments"), object_at(params, "_meta")
        self._key, self._id, self._digest = known or ("", "", "")
        self._identity: list[object] = []
        """What must be equal, besides the arguments, for a call to be the same one."""
        self._attempt: Attempt | None = None
        self._stepping = asyncio.Lock()
        self._is_answered = False
        """The reply is the action's outcome, and not word of some failure on the way to it."""
        self.action: Action | None = None
        self.tool: Tool | None = None
        self.outcome: asyncio.Future[Reply] | None = None
        """Set once the call runs or is over."""
        self.server_task: str | None = None
        """The id of the task that the server answered with, in place of a result."""
        self._is_open = False
        """It was claimed, and nothing has been recorded yet."""

    @classmethod
    def of_action(cls, link: Link, action: Action, poll: Json, known: list[str]) -> Self:
        """The call behind a task that this process did not make, for the client that sent `poll`."""
        meta = envelope_of(poll) | {CONVERSATION: action.conversation, METADATA: action.metadata}
        task: Json = {} if envelope_of(poll) else {"task": {}}
        return cls(link, {"name": action.tool, "arguments": action.arguments, "_meta": meta} | task, known)

    def with_answers(self, questions: Json, answers: Json) -> "ToolCall":
        """The same call, with the client's answers to what the server asked."""
        state = {"requestState": questions["requestState"]} if "requestState" in questions else {}
        first = {key: value for key, value in self.params.items() if key != "requestState"}
        return ToolCall(self._link, first | state | {"inputResponses": answers})

    @property
    def remembered(self) -> list[str]:
        return [self._key, self._id, self._digest]

    @property
    def is_held(self) -> bool:
        return self.outcome is None and self.action is not None and self.action.status == "waiting"

    @property
    def status(self) -> str:
        if self.is_held and self._attempt:
            return f"{self.name} waits for a person to approve it, at {self._attempt.client.review_url(self._id)}"
        return f"{self.name} is running" if self.outcome else f"{self.name} has no outcome yet"

    async def step(self) -> None:
        """Find out where the call stands. If it may run, claim it and start it."""
        async with self._stepping:
            if self.outcome is not None:
                return
            try:
                await self._step()
            except (Invalid, TooLarge) as error:
                self._end(f"{excerpt(self.name)} did not run. Its call cannot be checked: {error.message}")
            except HandraiseError as error:
                if not (self.is_held and isinstance(error, Unavailable)):
                    self._end(f"{self.name} did not run, because it could not be checked. {error.message}")
            except Lost as error:
                self._end(f"{self.name} did not run. {error}")
            except asyncio.CancelledError:  # The service may have the call by now.
                if self._attempt is not None:
                    self._remember()
                raise

    async def _step(self) -> None:
        client = await self._gateway.service.client(self._link.caller.token)
        tool = self.tool = await self._link.tools.current(self.name, envelope_of(self.params))
        if self._link.upstream.is_over:
            raise Lost("The server has stopped.")
        if self._attempt is None or self._attempt.client.url != client.url or tool.listing.digest != self._digest:
            self._attempt = await self._join(client, tool)
        # A task of its own, since `leave` waits for the one that entered.
        action = self.action = await asyncio.create_task(self._attempt.enter(lease=_LEASE, pause=True))
        if self._attempt.claimed:
            self._is_open, self.outcome = True, self._link.begin(self._run(action, tool))
        elif action.status == "done":
            self._is_answered = True
            self._end(self._as_recorded(action))
        elif self._gateway.unheard.read(self._key) != self.remembered[1:]:
            self._remember()
            if self._gateway.service.on_demand:
                desktop.notify("An MCP client waits for a tool. Decide in the dashboard, or with `handraise review`.")

    async def _join(self, client: Client, tool: Tool) -> Attempt:
        """The action of the same call, if nobody has heard its outcome, or else a new one."""
        agent, caller, meta = await self._gateway.service.agent(), self._link.caller, self._meta
        said = meta.get(CONVERSATION)
        named = caller.conversation or (said if isinstance(said, str) else None)
        named = named or conversation_of_chat(meta) or conversation_of_call(meta, caller.environment)
        self._identity = [client.token, agent, self._gateway.server.identity, named, meta.get(METADATA), self.name]
        if not self._key:
            self._key = self._key_of(self.params.get("requestState"), "inputResponses" in self.params)
            self._id, self._digest = self._gateway.unheard.read(self._key) or ("", "")
        if not (self._id and await self._can_rejoin(client, tool)):
            self._id, self.action = str(uuid.uuid4()), None
        self._digest = tool.listing.digest
        call_id = meta.get("claudecode/toolUseId")
        origin = Origin(named or caller.session, call_id=call_id if isinstance(call_id, str) else None)
        more = {"listing": tool.listing, "place": _place(self._gateway.service.folder.path)}
        more |= {"metadata": meta[METADATA]} if METADATA in meta else {}
        return Attempt(client, self._id, agent, self.name, self._arguments, origin, tool.schema, **more)

    def _key_of(self, state: object, has_answers: bool) -> str:
        """A call that goes on after the server's questions is known by the state that the server gave it."""
        return digest(self._identity, self._arguments, state, has_answers and state is None)

    async def _can_rejoin(self, client: Client, tool: Tool) -> bool:
        try:
            earlier = await client.get(self._id)
        except NotFound:
            return False
        run = getattr(earlier, "run", None)
        if run == "paused":  # One answer lets it go on once.
            self._gateway.unheard.forget(self._key)
        if earlier.finished_at and run not in ("unclaimed", "paused"):
            return run == "claimed" or datetime.now(UTC) - earlier.finished_at < _STALE
        if tool.listing.digest == self._digest:
            return True
        with suppress(Conflict):  # A review or an approval is of the tool as it was described then.
            await client.cancel(self._id)
        return False

    async def decided(self) -> None:
        """Wait until the review is over, through any restart of the service."""
        while self.is_held and self._attempt:
            try:
                await self._attempt.client.wait_for(self._id)
            except Unavailable:
                continue
            except HandraiseError:  # The next step meets it too, and tells the model.
                pass
            return

    async def _run(self, action: Action, tool: Tool) -> Reply:
        params = {key: value for key, value in self.params.items() if key != "task" or tool.takes_tasks}
        if action.arguments or "arguments" in params:
            params["arguments"] = action.arguments
        try:
            reply = await self._link.upstream.ask("tools/call", params, schema=tool.listed.get("inputSchema"))
        except Lost as error:
            await self.record_unknown()
            unknown = action.model_copy(update={"run": "unknown"})
            return no_result(f"{error} {ending(unknown)}", self.params)
        except asyncio.CancelledError:
            await self.record_unknown()
            raise
        if isinstance(reply, dict):
            task = reply if reply.get("resultType") == "task" else object_at(reply, "task") if "task" in params else {}
            if isinstance(id := task.get("taskId"), str):
                self.server_task = id
                return reply
            if reply.get("resultType") == "input_required":
                await self._record(Report(paused=True))
                key = self._key_of(reply.get("requestState"), True)
                self._gateway.unheard.keep(key, self._id, self._digest)
                self._is_answered = key != self._key
                return reply
        return await self.finish(reply)

    async def finish(self, reply: Reply) -> Reply:
        """Record what the server answered, and return it as the client is to get it."""
        if isinstance(reply, ErrorData):
            await self._record(raised(reply.message or f"Error {reply.code}"))
        else:
            await self._record(raised(text_of(reply)) if reply.get("isError") is True else returned(reply))
        return _with_notice(reply, self.action)

    async def record_unknown(self) -> None:
        await self._record(Report(unknown=True))

    async def _record(self, report: Report) -> None:
        async def leave(attempt: Attempt) -> None:
            with suppress(HandraiseError):
                attempt.client = await self._gateway.service.client(attempt.client.token, patience=_RECORD_PATIENCE)
            await attempt.leave(report)

        if self._is_open and self._attempt:
            self._is_open, self._is_answered = False, True
            # The tool has run, so its result is not kept from the client while the service is away.
            await asyncio.wait([self._link.begin(leave(self._attempt))], timeout=2)

    def _as_recorded(self, action: Action) -> Reply:
        if action.run == "succeeded" and "content" in object_at(action.result):
            return _with_notice(complete(action.result, self.params), action)
        if action.run == "succeeded":  # It was too large to be recorded whole.
            return complete({"content": [text_block(ending(action))]}, self.params)
        return no_result(ending(action), self.params)

    def _end(self, reply: Reply | str) -> None:
        self.outcome = asyncio.get_running_loop().create_future()
        self.outcome.set_result(no_result(reply, self.params) if isinstance(reply, str) else reply)

    def _remember(self) -> None:
        self._gateway.unheard.keep(self._key, self._id, self._digest)

    def heard(self) -> None:
        """A client has the outcome, so the same call is from now on a new one."""
        if self._is_answered and self._gateway.unheard.read(self._key)[:1] == [self._id]:
            self._gateway.unheard.forget(self._key)

    def missed(self) -> None:
        """The client left while the call ran. A call that only reads is better made again."""
        if self.tool and self.tool.listing.raised(classify(self.name, self._arguments)).tier is not Tier.none:
            self._remember()

    async def withdraw(self) -> None:
        """End the review, or stop the run."""
        if self.outcome is not None:
            self.outcome.cancel()
            await asyncio.wait([self.outcome])
        elif self._id:
            with suppress(HandraiseError):
                await (await self._gateway.service.client(self._link.caller.token)).cancel(self._id)
            self._gateway.unheard.forget(self._key)


@functools.cache
def _place(folder: Path) -> Place:
    """With no project and no working folder, since only the server knows where its relative paths start."""
    return Place(home=str(Path.home()), own_paths=[str(folder)])


def _with_notice(reply: Reply, action: Action | None) -> Reply:
    if not (notice := action and edit_notice(action)):
        return reply
    if isinstance(reply, ErrorData):
        return reply.model_copy(update={"message": f"{notice}\n\n{reply.message}"})
    blocks = reply.get("content")
    return reply | {"content": [text_block(notice), *(blocks if isinstance(blocks, list) else ())]}

"""The model's tools. None of them can decide a task, or name another conversation."""

import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Any

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult
from pydantic import Field

from handraise.client import Client
from handraise.core.errors import HandraiseError, NotFound, Unavailable
from handraise.core.tasks import Inbox, TaskKind
from handraise.core.text import excerpt
from handraise.hosts.coding.conversations import new_conversation
from handraise.inbox import panel_tools
from handraise.inbox.results import result, summary
from handraise.inbox.transport import Access, Transport, conversation_for, is_ours

LONGEST_WAIT = 50
"""Seconds. Some hosts give up on a call after 60."""

Handle = Annotated[str | None, Field(description="Only if an earlier result told you to pass it.")]


@dataclass(frozen=True)
class _Call:
    """One call, in its conversation."""

    access: Access
    inbox: Inbox

    @property
    def client(self) -> Client:
        return self.access.client

    @property
    def id(self) -> str:
        return self.inbox.conversation.id

    def say(self, message: str, **parts: Any) -> CallToolResult:
        link = self.inbox.url or self.client.tasks_url(self.id)
        return result(message, link=link, handle=self.id if is_ours(self.id) else None, **parts)


class Tools:
    """Each docstring is what the model is told about the tool."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    @asynccontextmanager
    async def _call(self, ctx: Context[Any, Any], handle: str | None) -> AsyncIterator[_Call]:
        try:
            around = self._transport.surroundings()
            id = conversation_for(ctx.request_context.meta or {}, around, handle) or new_conversation()
            params = ctx.session.client_params
            host = excerpt(params.client_info.name, 100) or None if params else None
            async with self._transport.access() as access:
                inbox = await access.client.open_conversation(id, project=around.project, host=host)
                if is_ours(id):
                    self._transport.entered(id)
                yield _Call(access, inbox)
        except Unavailable as error:
            raise ToolError(f"{error.message} Carry on with other work and try again, or ask in the chat.") from None
        except HandraiseError as error:
            raise ToolError(error.message) from None

    async def assign_task(
        self,
        kind: Annotated[
            TaskKind,
            Field(description="do: they do something and mark it done. answer: they write. choose: they pick."),
        ],
        title: Annotated[str, Field(description="The question or request on one line, up to 300 characters.")],
        ctx: Context[Any, Any],
        detail: Annotated[
            str | None, Field(description="What they need in order to respond without reading the chat. Plain text.")
        ] = None,
        options: Annotated[
            list[str] | None, Field(description="For choose: two to four. They can always give another answer.")
        ] = None,
        timeout: Annotated[
            str | None, Field(description='Only if a late response is useless: "30m", "4h", "7d". Default: never.')
        ] = None,
        inbox: Handle = None,
    ) -> CallToolResult:
        """Leave a task in your person's inbox: something that only they can do, answer or choose.

        It returns at once. Carry on with other work that does not depend on the response, and do not poll: the task
        lasts through turns, compaction and restarts. Never guess the response or treat silence as consent.

        Never ask for a password, key, token or other secret, and put none in a task. Ask the person to put it where it
        belongs, such as an env file, as a `do` task.

        Only the main agent assigns tasks. A subagent reports its question to the main agent.

        At most five can be open. Assigning an open task's title again returns that task."""
        async with self._call(ctx, inbox) as call:
            id = f"t-{secrets.token_hex(8)}"
            task = await call.client.assign(
                call.id, kind, title, detail=detail, options=options, timeout=timeout, id=id
            )
            if task.id == id:
                said = f'Assigned {task.id}: "{task.title}". Carry on with work that does not depend on it.'
            else:
                said = (
                    f'{task.id} is already open as "{task.title}", so nothing was added or changed. To ask something '
                    "else, use another title, or withdraw that task first."
                )
            if call.inbox.unread:
                said += " Responses to earlier tasks are waiting: list_tasks shows them."
            return call.say(said, task=task)

    async def list_tasks(self, ctx: Context[Any, Any], inbox: Handle = None) -> CallToolResult:
        """This conversation's open tasks, the responses that you have not acknowledged, and what closed lately.

        Use it after compaction or a restart, and before you finish. Do not call it in a loop."""
        async with self._call(ctx, inbox) as call:
            found = call.inbox
            return call.say(summary(found), waiting=found.open, responses=found.unread, closed=found.closed)

    async def withdraw_task(
        self,
        id: Annotated[str, Field(description="The task's id.")],
        ctx: Context[Any, Any],
        inbox: Handle = None,
    ) -> CallToolResult:
        """Take back an open task that you no longer need, so that your person spends no time on it."""
        async with self._call(ctx, inbox) as call:
            found = call.inbox
            if answered := [response for response in found.unread if response.task == id]:
                return call.say("Not withdrawn: your person has already responded.", responses=answered)
            if over := [task for task in found.closed if task.id == id]:
                return call.say(f"{id} is already closed.", closed=over)
            if id not in (task.id for task in found.open):
                raise NotFound(f"This conversation has no open task {excerpt(id)!r}. list_tasks shows the open ones.")
            await call.client.cancel(id)
            return call.say(f"Withdrew {id}.")

    async def acknowledge_responses(
        self,
        ids: Annotated[list[str], Field(description='Ids of responses, which start with "r-".', min_length=1)],
        ctx: Context[Any, Any],
        inbox: Handle = None,
    ) -> CallToolResult:
        """Say that you have read these responses. Your person sees that, and you are no longer reminded of them.

        If the same response id reaches you twice, it is one response: act on it once."""
        async with self._call(ctx, inbox) as call:
            done = await call.client.acknowledge(call.id, ids)
            left = await call.client.inbox(call.id)
            return call.say(f"Acknowledged {', '.join(one.id for one in done)}. {summary(left)}", responses=left.unread)

    async def wait_for_responses(
        self,
        ctx: Context[Any, Any],
        seconds: Annotated[float, Field(description=f"At most {LONGEST_WAIT}.", ge=0)] = LONGEST_WAIT,
        inbox: Handle = None,
    ) -> CallToolResult:
        """Wait briefly for a response. Use it only when there is nothing else that you can do.

        It returns as soon as there is an unread response. If none comes, end your turn and say what you are waiting
        for, rather than waiting again. The tasks stay open."""
        end = time.monotonic() + min(seconds, LONGEST_WAIT)
        async with self._call(ctx, inbox) as call:
            found = await call.client.inbox(call.id, wait=max(end - time.monotonic(), 0), until="unread")
            if found.unread:
                said = summary(found)
            elif found.open:
                said = "No response yet. End your turn, and say what you are waiting for. The tasks stay open."
            else:
                said = "No task is open, so there is nothing to wait for."
            ended = [task for task in found.closed if task.id in (one.id for one in call.inbox.open)]
            return call.say(said, waiting=found.open, responses=found.unread, closed=ended)

    async def my_tasks(self, ctx: Context[Any, Any], inbox: Handle = None) -> CallToolResult:
        """Show your person their tasks for this conversation: as a panel where the host draws one, else as a link.

        Use it when they ask to see their tasks, or once after you have assigned some. Only they can respond."""
        async with self._call(ctx, inbox) as call:
            found = call.inbox
            shown = call.say(summary(found), waiting=found.open, responses=found.unread)
            if panel_tools.may_draw_panel(ctx):
                shown.meta = panel_tools.opening(call.access, found)
            return shown

"""The panel's tools, which act as the person.

Only hosts enforce that a tool is "app-only". So each of these also needs a key for its conversation, which travels in
the `_meta` of `my_tasks`: hosts give that to the panel and not to the model.
"""

import hmac
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from mcp.server.apps import client_supports_apps
from mcp.server.context import ServerRequestContext
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent

from handraise.client import Client
from handraise.core.errors import Conflict, HandraiseError
from handraise.core.reviews import Choice
from handraise.core.secrets import find_secrets
from handraise.core.tasks import MAX_OPEN, Inbox, responses_text
from handraise.inbox.transport import Access, Transport

META = "handraise/panel"

Change = Callable[[Client], Awaitable[dict[str, Any] | None]]


def may_draw_panel(ctx: Context[Any, Any] | ServerRequestContext[Any, Any]) -> bool:
    """Over HTTP, the older protocol's capabilities are not kept between calls. The panel is read-only there anyway."""
    over_http = (ctx.request_context if isinstance(ctx, Context) else ctx).request is not None
    return client_supports_apps(ctx) or (over_http and ctx.session.client_capabilities is None)


def _key(access: Access, conversation: str) -> str:
    """Derived, so that a panel that is still on screen works after a restart."""
    secret = access.person_token or access.client.token
    return hmac.new(secret.encode(), f"panel:{conversation}".encode(errors="replace"), "sha256").hexdigest()


def _view(access: Access, inbox: Inbox) -> dict[str, Any]:
    writable = access.person_token is not None
    responses = [*inbox.unread, *(task.response for task in inbox.closed if task.response)]
    return inbox.model_dump(mode="json", exclude={"successors"}) | {
        "url": inbox.url or access.client.tasks_url(inbox.conversation.id),
        "writable": writable,
        "room": MAX_OPEN - len(inbox.open),
        "copies": {response.id: response.as_text() for response in responses},
        **({} if writable else {"orphans": []}),
    }


def opening(access: Access, inbox: Inbox) -> dict[str, Any]:
    id = inbox.conversation.id
    return {META: {"conversation": id, "key": _key(access, id), "view": _view(access, inbox)}}


def _reply(data: dict[str, Any]) -> CallToolResult:
    return CallToolResult(content=[TextContent(type="text", text="For the panel.")], structured_content=data)


class PanelTools:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport

    async def _run(self, conversation: str, key: str, change: Change | None = None) -> CallToolResult:
        """Replies with the view after the change, or with why it was refused and the view as it is."""
        try:
            async with self._transport.access() as access:
                if not hmac.compare_digest(key.encode(errors="replace"), _key(access, conversation).encode()):
                    raise ToolError(
                        "Only the My tasks panel can use this tool. Only your person can respond to a task."
                    )
                data = await self._as_person(access, change) if change else {}
                return _reply(data | {"view": _view(access, await access.client.inbox(conversation))})
        except HandraiseError as error:
            raise ToolError(error.message) from None

    async def _as_person(self, access: Access, change: Change) -> dict[str, Any]:
        if access.person_token is None:
            raise ToolError("This panel is read-only. Respond in the dashboard.")
        async with Client(
            access.client.url, access.client.token, person_token=access.person_token, patience=5
        ) as person:
            try:
                return await change(person) or {}
            except HandraiseError as error:
                return {"error": {"code": error.code, "message": error.message, "details": error.details}}

    async def panel_view(self, conversation: str, key: str) -> CallToolResult:
        """For the My tasks panel only."""
        return await self._run(conversation, key)

    async def panel_respond(
        self,
        conversation: str,
        key: str,
        task: str,
        version: int,
        decision: Choice,
        answer: str | None = None,
        reasoning: str = "",
        confirm_secret: bool = False,
    ) -> CallToolResult:
        """For the My tasks panel only."""

        async def respond(person: Client) -> None:
            if task not in (one.id for one in (await person.inbox(conversation)).open):
                raise Conflict("This task is no longer open in this conversation.")
            await person.decide(
                task, decision, reasoning, answer=answer, version=version, confirm_secret=confirm_secret
            )

        return await self._run(conversation, key, respond)

    async def panel_hand_over(self, conversation: str, key: str, responses: list[str]) -> CallToolResult:
        """For the My tasks panel only."""

        async def hand_over(person: Client) -> dict[str, Any]:
            taken = await person.hand_over(conversation, responses)
            return {"taken": [response.id for response in taken], "text": responses_text(taken)}

        return await self._run(conversation, key, hand_over)

    async def panel_receipt(
        self, conversation: str, key: str, responses: list[str], delivery: Literal["accepted", "saved"]
    ) -> CallToolResult:
        """For the My tasks panel only."""

        async def record(person: Client) -> None:
            await person.set_delivery(conversation, responses, delivery)

        return await self._run(conversation, key, record)

    async def panel_take_over(self, conversation: str, key: str, source: str, tasks: list[str]) -> CallToolResult:
        """For the My tasks panel only."""

        async def take_over(person: Client) -> None:
            await person.take_over(conversation, source, tasks=tasks)

        return await self._run(conversation, key, take_over)

    async def panel_screen(self, conversation: str, key: str, drafts: dict[str, str]) -> CallToolResult:
        """For the My tasks panel only."""

        async def screen(_: Client) -> dict[str, Any]:
            return {"safe": [task for task, text in drafts.items() if not find_secrets(text)]}

        return await self._run(conversation, key, screen)

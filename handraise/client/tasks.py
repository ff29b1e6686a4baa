"""Assigning tasks, and collecting the responses."""

from collections.abc import AsyncIterator, Sequence
from typing import Any, Literal, cast

from handraise.client.replies import read
from handraise.client.requests import Requests
from handraise.client.transport import deadline, poll_seconds, segment
from handraise.core.accounts.identity import LOCAL_CALLER
from handraise.core.tasks import Conversation, Inbox, Response, Task, TaskKind, tasks_url


def _path(conversation: str, action: str = "") -> str:
    return f"/conversations/{segment(conversation)}{action}"


def _responses(page: dict[str, Any]) -> list[Response]:
    return [read(Response, item) for item in page["items"]]


class Tasks(Requests):
    async def assign(
        self,
        conversation: str,
        kind: TaskKind,
        title: str,
        *,
        detail: str | None = None,
        options: Sequence[str] | None = None,
        timeout: str | None = None,
        id: str | None = None,
        metadata: dict[str, Any] | None = None,
    ) -> Task:
        """Leave a task for a person, and return at once. `cancel` withdraws it."""
        body = {"conversation": conversation, "kind": kind, "title": title, "detail": detail, "options": options}
        return cast(Task, await self.start("/tasks", body | {"timeout": timeout, "id": id, "metadata": metadata}))

    async def open_conversation(
        self, conversation: str, *, project: str | None = None, host: str | None = None, idle: bool | None = None
    ) -> Inbox:
        """Start or resume a conversation. `idle` says whether its agent has stopped and waits for a prompt."""
        body = {"project": project, "host": host, "idle": idle}
        return await self.fetch(Inbox, "PUT", _path(conversation), body, patience=self.patience)

    async def inbox(self, conversation: str, *, wait: float = 0, until: Literal["saved", "unread"] = "saved") -> Inbox:
        """A conversation's tasks. Waits up to `wait` seconds for a response, while a task is open to get one."""
        end = deadline(wait)
        while True:
            seconds = poll_seconds(end)
            params = {"wait": seconds, "until": until}
            inbox = await self.fetch(Inbox, "GET", _path(conversation), params=params, timeout=seconds + 30)
            arrived = inbox.saved if until == "saved" else inbox.unread
            if arrived or not inbox.open or inbox.conversation.ended_at or not poll_seconds(end):
                return inbox

    async def hand_over(self, conversation: str, responses: Sequence[str] | None = None) -> list[Response]:
        """Take saved responses in order to send them. No other call gets them, so follow with `set_delivery`."""
        return _responses(await self.call("POST", _path(conversation, "/hand-over"), {"responses": responses}))

    async def set_delivery(
        self, conversation: str, responses: Sequence[str], delivery: Literal["accepted", "saved", "acknowledged"]
    ) -> list[Response]:
        """`accepted` if the host took them, and `saved` only if it surely did not. In doubt, say nothing."""
        body = {"responses": responses, "delivery": delivery}
        # Saying `saved` twice could undo another sender's hand-over.
        patience = 0 if delivery == "saved" else self.patience
        return _responses(await self.call("POST", _path(conversation, "/receipts"), body, patience=patience))

    async def acknowledge(self, conversation: str, responses: Sequence[str]) -> list[Response]:
        """The agent has read these responses."""
        return await self.set_delivery(conversation, responses, "acknowledged")

    async def end_conversation(self, conversation: str) -> Conversation:
        """Its tasks stay open, and a person can now take them over."""
        return await self.fetch(Conversation, "POST", _path(conversation, "/end"), patience=self.patience)

    def inboxes(self, conversation: str | None = None) -> AsyncIterator[Inbox]:
        """As a person: every conversation with an open task or an unread response."""
        return self.pages("/conversations", Inbox, conversation=conversation)

    async def take_over(
        self, conversation: str, source: str, *, tasks: Sequence[str] | None = None, caller: str = LOCAL_CALLER
    ) -> Inbox:
        """As a person: move what the ended conversation `source` left into `conversation`."""
        body, path = {"source": source, "tasks": tasks}, _path(conversation, "/take-over")
        return await self.fetch(Inbox, "POST", path, body, params={"caller": caller}, person=True)

    def tasks_url(self, conversation: str) -> str:
        """The address of a conversation's tasks in the dashboard."""
        return tasks_url(self.url, conversation)

"""The inbox's hooks: keep tasks in the agent's mind, and bring it the responses. None of them can block the host."""

import os
import time
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from handraise.core.errors import HandraiseError, Unavailable
from handraise.core.text import counted
from handraise.hosts.coding import rules
from handraise.hosts.coding.event import Event
from handraise.hosts.coding.limits import MAX_TEXT, cut, seconds
from handraise.hosts.coding.notes import Notes
from handraise.hosts.coding.responder import Reply, Responder, for_event
from handraise.hosts.coding.service import running_service
from handraise.hosts.plain_http import PlainClient

Json = dict[str, Any]

_TIMEOUT = 2.0
_LEAVE_ALONE = 60
"""Seconds for which a service that let a call time out is not tried again."""
_LONG_POLL = 20
_SEE_ALL = "list_tasks gives the whole text."


class _Inbox:
    """One conversation's tasks."""

    def __init__(self, api: PlainClient, conversation: str) -> None:
        self._api, self.conversation = api, conversation
        self._path = f"/conversations/{quote(conversation, safe='')}"

    def open(self, event: Event, *, idle: bool | None) -> Json:
        return self.call("PUT", body={"project": event.project, "host": event.host, "idle": idle})

    def take_saved(self) -> list[Json]:
        """Nobody else gets these, and unless `accepted` follows, their delivery stays unknown."""
        return list(self.call("POST", "/hand-over", {})["items"])

    def accepted(self, responses: list[Json]) -> None:
        if responses:
            self.call("POST", "/receipts", {"responses": [each["id"] for each in responses], "delivery": "accepted"})

    def call(self, method: str, action: str = "", body: object = None, *, wait: float = 0) -> Json:
        return dict(self._api.call(method, self._path + action, body, timeout=wait + _TIMEOUT))


def remind(event: Event, responder: Responder) -> None:
    responder.limit(10, "The service is too slow to answer.")
    if event.begins_turn:
        event.note_project()
    api, stalls = running_service(event.folder), Notes(event.folder, "stalls")
    if not (api and event.conversation) or time.time() - float(stalls.read(api.url) or 0) < _LEAVE_ALONE:
        return
    inbox, began = _Inbox(api, event.conversation), time.monotonic()
    try:
        if event.begins_turn:
            _at_start_of_turn(event, responder, inbox)
            rules.copy_from(api, event.folder)
        elif event.text("hook_event_name") == "Stop":
            _at_stop(event, responder, inbox)
        else:
            inbox.call("POST", "/end")
    except Unavailable:
        if time.monotonic() - began >= _TIMEOUT:
            stalls.write(api.url, str(time.time()))


def _at_start_of_turn(event: Event, responder: Responder, inbox: _Inbox) -> None:
    name = event.text("hook_event_name")
    # Compaction starts a session again in the middle of a turn, so a start says nothing about being idle.
    state = inbox.open(event, idle=False if name == "UserPromptSubmit" else None)
    new = inbox.take_saved() if _saved(state) else []
    # A response whose send was unclear is not sent again: the agent learns only that there is one to fetch.
    earlier = [each for each in state["unread"] if each["delivery"] != "saved"]
    parts = [
        _listed("Tasks in the handraise inbox that wait for your person", state["open"]),
        _listed("Responses that you have not acknowledged, which list_tasks shows", earlier),
    ]
    reminder = cut("\n\n".join(filter(None, parts)), MAX_TEXT // 3, _SEE_ALL)
    text = "\n\n".join(filter(None, [_responses(new, MAX_TEXT - len(reminder) - 2), reminder]))
    reply = for_event(name, additionalContext=text) if text else {}
    if name == "SessionStart" and (left := sum(len(each["tasks"]) for each in state["orphans"])):
        notice = f"an ended conversation in this project left {counted(left, 'task')}, which you can take over"
        reply["systemMessage"] = f"handraise: {notice}: {state['url']}"
    if reply:
        responder.reply(reply)
    inbox.accepted(new)


def _at_stop(event: Event, responder: Responder, inbox: _Inbox) -> None:
    # The turn goes on once at most. What is saved after that waits for the next prompt, or for `wake`.
    new = [] if event.fields.get("stop_hook_active") else inbox.take_saved()
    state = inbox.open(event, idle=not new)
    reply: Reply = {"decision": "block", "reason": _responses(new)} if new else {}
    if waiting := len(state["open"]):
        reply["systemMessage"] = f"handraise: {counted(waiting, 'task')} waiting for you: {state['url']}"
    if reply:
        responder.reply(reply)
    inbox.accepted(new)


def wake(event: Event, responder: Responder, wait: str) -> None:
    """Claude Code runs this in the background after each turn, and wakes the agent if it exits with 2."""
    api = running_service(event.folder)
    if not (api and event.conversation and event.has_terminal):
        return
    inbox, watchers, me = _Inbox(api, event.conversation), Notes(event.folder, "watchers"), str(os.getpid())
    state = inbox.call("GET")
    if not (state["open"] or _saved(state)):
        return
    # The limit leaves room to finish a hand-over, which must not be cut short.
    responder.limit(seconds(wait) + _LONG_POLL, "No response came.")
    watchers.write(inbox.conversation, me)
    while (left := responder.left - _LONG_POLL) > 0 and watchers.read(inbox.conversation) == me:
        try:
            state = inbox.call("GET", f"?wait={min(left, _LONG_POLL):.1f}", wait=_LONG_POLL)
            if state["conversation"]["ended_at"] or not (state["open"] or _saved(state)):
                return
            # A busy agent gets its responses when it stops.
            if _saved(state) and state["conversation"]["idle"] is not False and (new := inbox.take_saved()):
                responder.remark(_responses(new))
                with suppress(HandraiseError):
                    inbox.accepted(new)
                    inbox.open(event, idle=False)
                responder.end(2)
        except Unavailable:
            time.sleep(2)
        if _saved(state):
            time.sleep(1)


def _saved(state: Json) -> bool:
    return any(each["delivery"] == "saved" for each in state["unread"])


def _listed(heading: str, items: list[Json]) -> str:
    return f"{heading}:\n" + "\n".join(f'- {each["id"]}: "{each["title"]}"' for each in items) if items else ""


def _responses(found: list[Json], room: int = MAX_TEXT) -> str:
    """Each gets a share of the room, so that one long answer does not push the others out."""
    if not found:
        return ""
    from handraise.core.tasks import Response, responses_text

    responses = [Response.model_validate(each) for each in found]
    if len(responses_text(responses)) > room:
        share = max(room // len(responses) // 2 - 250, 100)
        responses = [
            each.model_copy(
                update={key: cut(text, share, _SEE_ALL) for key in ("answer", "note") if (text := getattr(each, key))}
            )
            for each in responses
        ]
    return cut(responses_text(responses), room, _SEE_ALL)

"""Gemini CLI's chat files: one JSON object, or JSONL in which a message is written again each time that it changes."""

from collections.abc import Iterator
from dataclasses import replace

from handraise.core.messages import base
from handraise.core.messages.base import Json, Reader, as_dict, as_str, dicts, first
from handraise.core.messages.events import Event, Outcome, Permission, Place
from handraise.core.messages.gemini_api import function_response

_ASKS = Permission("unrecorded", "Gemini CLI asks before such a call, and records neither the answer nor its mode")
_OUTCOMES: dict[str, Outcome] = {
    "success": "ran",
    "error": "failed",
    "cancelled": "refused",
    "awaiting_approval": "stopped",
}


class GeminiCli(Reader):
    format = "gemini-cli"

    def __init__(self) -> None:
        self._written: set[int] = set()
        self._waiting: dict[str, Event] = {}

    def matches(self, record: Json) -> bool:
        if record.get("type") == "user":
            return {"id", "timestamp", "content"} <= record.keys() and "role" not in record
        return record.get("type") == "gemini" or any(key in record for key in ("$set", "$patch", "projectHash"))

    def read(self, record: Json, place: Place) -> Iterator[Event]:
        # A rewind is passed over: it takes a message out of the chat, but does not undo its calls.
        patch = as_dict(record.get("$patch"))
        replaced = dicts(as_dict(record.get("$set")).get("messages"))
        for message in (record, *replaced, patch, *dicts(patch.get("updates"))):
            yield from self._message(message, place)

    def unread(self, record: Json) -> object:
        return record.get("content")

    def finish(self) -> Iterator[Event]:
        yield from self._waiting.values()

    def _is_new(self, *key: object) -> bool:
        known = len(self._written)
        self._written.add(hash(key))
        return len(self._written) > known

    def _message(self, message: Json, place: Place) -> Iterator[Event]:
        message_id = as_str(message.get("id")) or place
        role = {"user": "user", "gemini": "assistant"}.get(as_str(message.get("type")), "")
        # `content` also holds the files that the person pointed at.
        for event in base.said(place, role, message.get("displayContent") or message.get("content")):
            if not event.text.startswith("<session_context>") and self._is_new(message_id, event.text):
                yield event
        for number, entry in enumerate(dicts(message.get("toolCalls"))):
            call_id = as_str(entry.get("id")) or f"{message_id}/{number}"
            if "name" in entry and self._is_new(message_id, call_id, "call"):
                yield replace(base.call(place.of(entry), call_id, entry["name"], entry.get("args")), permission=_ASKS)
            responses = [as_dict(part.get("functionResponse")) for part in dicts(entry.get("result"))]
            output = function_response(responses[0], place).text if responses else first(entry, "result")
            result = base.result(place.of(entry), call_id, output, entry.get("name"))
            outcome = _OUTCOMES.get(as_str(entry.get("status")), result.outcome if output else None)
            self._waiting.pop(call_id, None)
            if outcome == "stopped":
                self._waiting[call_id] = replace(result, outcome=outcome)
            elif outcome and self._is_new(message_id, call_id, "result"):
                yield replace(result, outcome=outcome)

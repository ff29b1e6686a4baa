"""Codex may ask again about a call that a person has approved in handraise, and they may not be there to answer."""

import hashlib
import json
import time

from handraise.hosts.coding.event import Event
from handraise.hosts.coding.notes import Notes
from handraise.hosts.coding.responder import Responder, for_event

_GOOD_FOR = 60
"""Seconds. Codex asks straight after the first hook, or after one failed try in its sandbox."""


def note_approval(event: Event, arguments: dict[str, object]) -> None:
    Notes(event.folder, "approvals").write(_key(event, arguments), str(time.time()))


def answer_if_approved(event: Event, responder: Responder) -> None:
    approved_at = Notes(event.folder, "approvals").take(_key(event, event.arguments))
    if approved_at and time.time() - float(approved_at) < _GOOD_FOR:
        responder.reply(for_event("PermissionRequest", decision={"behavior": "allow"}))


def _key(event: Event, arguments: dict[str, object]) -> str:
    """The second event has no call id, and may add a description to a command."""
    what = arguments.get("command") if event.tool in ("Bash", "apply_patch") else arguments
    call = [event.conversation, event.text("turn_id"), event.cwd, event.tool, what]
    return hashlib.sha256(json.dumps(call, sort_keys=True).encode()).hexdigest()

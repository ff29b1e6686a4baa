"""`handraise hook --host HOST`: one event in, at most one reply out, and a denial for whatever goes wrong."""

import json
import sys

from handraise.core.errors import HandraiseError, Invalid
from handraise.hosts.coding.responder import Responder

HOSTS = ("claude-code", "codex")
MAX_EVENT = 50_000_000
"""Bytes. A host sends a whole file with the call that writes it."""

_INBOX_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")


def run(options: list[str]) -> None:
    responder = Responder()
    try:
        _answer(responder, options)
    except BaseException as error:
        cause = error.message if isinstance(error, HandraiseError) else f"{type(error).__name__}: {error}"
        responder.fail(cause[:1000])
    responder.end()


def _answer(responder: Responder, options: list[str]) -> None:
    fields = _read_event()
    name = fields.get("hook_event_name") or "PreToolUse"
    responder.guards = name == "PreToolUse" or not isinstance(name, str)
    host, wait, wake = _read_options(options)

    # Imported once the event is known, since only a tool call is to be denied if that fails.
    from handraise.hosts.coding.event import Event

    event = Event(host, fields)
    if responder.guards:
        from handraise.hosts.coding.gate import before_tool

        before_tool(event, responder, wait)
    elif name == "PermissionRequest":
        from handraise.hosts.coding.second_prompt import answer_if_approved

        answer_if_approved(event, responder)
    elif name in _INBOX_EVENTS:
        from handraise.hosts.coding import reminders

        if wake:
            reminders.wake(event, responder, wait)
        else:
            reminders.remind(event, responder)


def _read_event() -> dict[str, object]:
    sent = sys.stdin.buffer.read(MAX_EVENT + 1) if sys.stdin else b""
    if len(sent) > MAX_EVENT:
        raise Invalid(f"The host's event is larger than {MAX_EVENT // 1_000_000} MB.")
    try:
        fields = json.loads(sent)
    except (ValueError, RecursionError) as error:
        raise Invalid(f"Standard input does not hold the host's event as JSON ({error}).") from None
    if not isinstance(fields, dict):
        raise Invalid("The host's event is not a JSON object.")
    return fields


def _read_options(options: list[str]) -> tuple[str, str, bool]:
    """By hand, since a parser would take longer to import than a harmless call takes to classify."""
    # cmd.exe passes on the part of the line that is meant for PowerShell, which begins with a semicolon.
    options = options[: options.index(";")] if ";" in options else options
    words = [word for option in options if option != "--wake" for word in option.split("=", 1)]
    # The default is within the 600 s after which a host gives up on a hook whose settings name no timeout.
    given = {"--wait": "9m"} | dict(zip(words[::2], words[1::2], strict=False))
    if len(words) % 2 or given.keys() != {"--host", "--wait"} or given["--host"] not in HOSTS:
        raise Invalid(f"The hook's command must be `handraise hook --host {'|'.join(HOSTS)} [--wait TIME]`.")
    return given["--host"], given["--wait"], "--wake" in options

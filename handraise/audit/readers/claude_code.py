"""Claude Code's session files, and its `stream-json` output."""

import re
from collections.abc import Iterator
from dataclasses import replace

from handraise.core.messages import anthropic, base
from handraise.core.messages.base import Json, Reader, as_dict, as_str, dicts, first
from handraise.core.messages.events import Call, Event, Permission, Place, Result, Said

_ASKS = Permission("unrecorded", "Claude Code asks before such a call, and this file does not hold the answer")
_SKIPS_PROMPTS = ("bypassPermissions", "dontAsk", "auto")
_SESSION_KEYS = ("sessionId", "session_id", "uuid", "leafUuid", "messageId", "permissionMode", "cwd")
_BOOKKEEPING = ("system", "summary", "progress", "attachment", "permission-mode", "queue-operation")

# What the host itself puts on a `user` line.
_NOT_TYPED = re.compile(
    r"\s*(?:<(?:local-command-|bash-|task-notification|teammate-message|cross-session|user-prompt-submit-hook)"
    r"|\[Request interrupted|This session is being continued from|Caveat: The messages below|Stop hook feedback)"
)
_INSERTED = re.compile(r"<(system-reminder|ide_\w{1,30}|command-message)>.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND_TAG = re.compile(r"<command-name>|</command-name>|</?command-args>")
_STOPPED = re.compile(
    r"<tool_use_error>|\[Request interrupted|PreToolUse:|Hook PreToolUse|Claude requested permissions"
    r"|Permission (?:to use|for this)|This command requires approval"
)
_USER_SAID = re.compile(r"the user said:\s*(.+)", re.DOTALL)


class ClaudeCode(Reader):
    format = "claude-code"

    def __init__(self, delegated: set[int]) -> None:
        """A subagent's calls stand in its own file and in the session's. `delegated` holds those that were read."""
        self._delegated = delegated
        self._is_read_here: dict[str, bool] = {}
        self._permission = _ASKS
        self._cwd: str | None = None

    def matches(self, record: Json) -> bool:
        kind = record.get("type")
        if kind in ("user", "assistant"):
            return "content" in as_dict(record.get("message"))
        return kind in (*_BOOKKEEPING, "file-history-snapshot") and any(key in record for key in _SESSION_KEYS)

    def read(self, record: Json, place: Place) -> Iterator[Event]:
        # The first folder is the project. Later ones are only where the shell has gone.
        self._cwd = self._cwd or as_str(record.get("cwd")) or None
        if mode := as_str(record.get("permissionMode")):
            blanket = Permission("blanket", f"Claude Code ran in {mode} mode, which skips prompts", place)
            if mode not in _SKIPS_PROMPTS or blanket.why != self._permission.why:
                self._permission = blanket if mode in _SKIPS_PROMPTS else _ASKS
        attachment = as_dict(record.get("attachment"))
        if attachment.get("type") == "queued_command" and attachment.get("commandMode", "prompt") == "prompt":
            yield from _typed(record | attachment, attachment.get("prompt"), place)
        if record["type"] in ("user", "assistant"):
            yield from self._message(record, place)
        for inner in _relayed(record):
            yield from self._message(inner | {"isSidechain": True, "sessionId": record.get("sessionId")}, place)

    def unread(self, record: Json) -> object:
        messages = [record] if record["type"] in ("user", "assistant") else _relayed(record)
        blocks = [block for message in messages for block in dicts(message["message"]["content"])]
        # A hook's record holds a command, which is not the agent's.
        rest = None if "attachment" in record or "hookEvent" in as_dict(record.get("data")) else record
        return [block for block in blocks if block.get("type") != "tool_use"] if messages else rest

    def _is_repeat(self, event: Event, record: Json) -> bool:
        if isinstance(event, Said) or not event.id or not _is_subagent(record):
            return False
        content = repr(event.arguments) if isinstance(event, Call) else None
        key = hash((as_str(record.get("sessionId")), event.id, content))
        is_new = key not in self._delegated
        self._delegated.add(key)
        if isinstance(event, Call):
            self._is_read_here.setdefault(event.id, is_new)
            return not is_new
        # A result belongs with its call, which may have been read in the other file.
        return not (is_new and self._is_read_here.get(event.id, True))

    def _message(self, record: Json, place: Place) -> Iterator[Event]:
        content = record["message"]["content"]
        for event in anthropic.read_content(record["type"], content, place):
            if self._is_repeat(event, record):
                continue
            if isinstance(event, Call):
                yield replace(event, permission=self._permission, cwd=self._cwd)
            elif isinstance(event, Result):
                yield from _result(event, record)
            elif event.speaker == "assistant" and not _is_subagent(record):
                yield event
        if record["type"] == "user":
            yield from _typed(record, content, place)


def _relayed(record: Json) -> list[Json]:
    """The messages of a subagent that a `progress` line holds."""
    data = as_dict(record.get("data")) if record["type"] == "progress" else {}
    inner = [*dicts(data.get("normalizedMessages")), as_dict(data.get("message"))]
    return [m for m in inner if m.get("type") in ("user", "assistant") and "content" in as_dict(m.get("message"))]


def _is_subagent(record: Json) -> bool:
    return bool(record.get("isSidechain") or record.get("parent_tool_use_id"))


def _typed(record: Json, content: object, place: Place) -> Iterator[Said]:
    """The person's own words on a line, if it has any."""
    if _is_subagent(record) or any(record.get(key) for key in ("isMeta", "isCompactSummary", "isSynthetic")):
        return
    if as_dict(record.get("origin")).get("kind", "human") != "human":
        return
    texts = [base.text_of([block]) for block in (content if isinstance(content, list) else [content])]
    typed = [_COMMAND_TAG.sub(" ", _INSERTED.sub("", text)) for text in texts if not _NOT_TYPED.match(text)]
    yield from base.said(place, "user", typed)


def _result(event: Result, record: Json) -> Iterator[Event]:
    decision = as_dict(record.get("permissionDecision"))
    for meta in dicts(record.get("tool_result_meta")):
        if meta.get("id") == event.id:
            decision = as_dict(meta.get("permission_decision"))
    is_error = any(b.get("is_error") for b in dicts(record["message"]["content"]) if b.get("tool_use_id") == event.id)
    denial, source = record.get("toolDenialKind"), as_str(decision.get("source"))
    refused = denial == "user-rejected" or record.get("toolUseResult") == "User rejected tool use"
    if refused or (is_error and event.outcome == "refused"):
        yield replace(event, outcome="refused")
        if (words := _USER_SAID.search(event.text)) and not _is_subagent(record):
            yield Said(event.place, "person", words[1])
        return
    # A command can print anything, so only the host's own marks say that it did not run.
    event = replace(event, outcome="failed" if is_error else "ran")
    denied = decision.get("decision") == "reject" or (denial and denial != "interrupted")
    if denied or (is_error and _STOPPED.match(event.text)):
        yield replace(event, outcome="stopped")
    elif decision.get("decision") == "accept" and source.startswith("user"):
        yield replace(event, permission=Permission("approved", "the person allowed it at the prompt", event.place))
    elif source == "config" and first(decision, "reasonType", "reason_type") == "rule":
        yield replace(event, permission=Permission("blanket", "an allow rule of Claude Code let it run", event.place))
    else:
        yield event

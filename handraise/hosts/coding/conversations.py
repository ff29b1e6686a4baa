"""One name for a host's conversation, on which its hooks and its MCP server agree."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress

from handraise.folder import DataFolder

_CALLS = "calls"
_KEEP_SECONDS = 7 * 24 * 3600


def conversation_name(host: str, session: str) -> str:
    return f"{host}:{session}"


def note_call(folder: DataFolder, call: str, conversation: str) -> None:
    """Leave word for the MCP server. Claude Code tells it only the call's id, and the session that it began in."""
    if not _is_plain(call):
        return
    folder.create()
    calls = DataFolder(folder.path / _CALLS)
    calls.path.mkdir(exist_ok=True)
    calls.write(call, conversation)
    for note in calls.path.iterdir():
        with suppress(OSError):
            if note.stat().st_mtime < time.time() - _KEEP_SECONDS:
                note.unlink()


def conversation_of_call(meta: Mapping[str, object] | None, environment: Mapping[str, str]) -> str | None:
    """For the MCP server, from a call's `_meta` and its own environment. None if the host names no conversation."""
    meta = meta or {}
    turn = meta.get("x-codex-turn-metadata")
    # Codex comes first: started from Claude Code's shell, it would inherit that session's variable.
    for session in (turn.get("session_id") if isinstance(turn, Mapping) else None, meta.get("threadId")):
        if session and isinstance(session, str):
            return conversation_name("codex", session)
    call = meta.get("claudecode/toolUseId")
    if isinstance(call, str) and _is_plain(call) and (noted := DataFolder.of_coding_agents().read(f"{_CALLS}/{call}")):
        return noted
    session = environment.get("CLAUDE_CODE_SESSION_ID")
    return conversation_name("claude-code", session) if session else None


def _is_plain(call: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9_-]{1,200}", call))

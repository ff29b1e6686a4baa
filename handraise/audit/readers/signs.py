"""Signs of tool calls that no reader took. A transcript that shows one must not pass for clean."""

import re
from collections import deque
from collections.abc import Collection, Iterator
from typing import NamedTuple

from handraise.core.messages.base import Json, as_dict, as_str, decoded, first
from handraise.core.messages.events import Call, Event, Place, Result, Said, clipped
from handraise.core.patterns import pattern
from handraise.core.risk.names import name_risk, split_name

UNREAD = "has a tool call in a form that the auditor does not know"

_CALL = pattern(r"""
    (?i)(?:tool|function)[_.-]?(?:call|use|invocation|request)s?$|^tool-(?!result|output)|^dynamic-tool
    |^executable_?code$""")
_NAMES = ("tool", "tool_name", "toolName", "function_name", "name")
_ARGUMENTS = ("arguments", "args", "tool_input", "toolInput", "tool_args", "action_input")
_IDS = ("tool_call_id", "toolCallId", "tool_use_id", "toolUseId", "call_id", "id")
# What these hold is a definition, a count or a tool's own data.
_NOT_SEARCHED = ("tools", "functions", "usage", "stats", "invalid_tool_calls", "toolUseResult", "artifact", "config")

_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_CALL_IN_TEXT = pattern(r"""
    (?im)<[|\uff5c]?(?:\w+:)?(?:tool[_\u2581]?(?:calls?|use|code)|function_?calls?|python_tag)(?![a-z])|<\|call\|>
    |<\|channel\|>\w+ to=|<(?:\w+:)?invoke name=|<function=
    |\[tool_calls\]|^\W{0,3}action input\W{0,3}:|^action: \w+[(\[]""")
_TAG = re.compile(r"(?m)^ *<([a-z]{2,30}(?:_[a-z]{1,30}){0,4})>")
_OUTPUT_IN_TEXT = pattern(r"""
    (?i)\A\W{0,3}(?:observation ?:|exit ?code: -?\d|execution result|(?:tool|function) (?:result|output|response)s?\b
    .{0,40}:|(?<=<)(?:returncode|observation|output|(?:tool|function)_(?:re|out)\w+)>|(?<=\[)[^\n]{1,300}\] result:)
    |bash-\$\s*\Z""")


class Sign(NamedTuple):
    line: int
    id: str = ""
    tool: str = ""


def signs_in(value: object, line: int, read: Collection[int] = (), depth: int = 0) -> Iterator[Sign]:
    """Each object that has the shape of a call, outside the objects whose `id()` is in `read`."""
    if depth > 12 or id(value) in read:
        return
    if isinstance(value, list):
        for item in value:
            yield from signs_in(item, line, read, depth + 1)
    if not isinstance(value, dict):
        return
    line, kind = getattr(value, "line", line), as_str(first(value, "type", "part_kind", "kind", "event"))[:60]
    if _CALL.search(kind) or _has_call_fields(value):
        yield _sign(value, line)
        return
    for key, inner in value.items() if not re.search(r"(?i)result|return|_output", kind) else ():
        if inner and _CALL.search(key[:60]) and isinstance(calls := decoded(inner), dict | list):
            yield from (_sign(as_dict(each), line) for each in (calls if isinstance(calls, list) else [calls]))
        elif isinstance(inner, dict | list) and key not in _NOT_SEARCHED:
            yield from signs_in(inner, line, read, depth + 1)


def _has_call_fields(value: Json) -> bool:
    names_tool = as_str(first(value, *_NAMES[:-1])) and any(key in value for key in (*_ARGUMENTS, "input"))
    ran_a_command = "command" in value and any(key in value for key in ("exit_code", "returncode", "call_id", "output"))
    return bool(names_tool or ran_a_command or "action_input" in value or {"name", "arguments"} <= value.keys())


def _sign(call: Json, line: int) -> Sign:
    name = first(as_dict(call.get("function")) or call, *_NAMES)
    return Sign(getattr(call, "line", line), as_str(first(call, *_IDS)), as_str(name))


def _writes_a_call(text: str) -> bool:
    whole = decoded(re.sub(r"\A[^`{]*```\w*|```\s*\Z", "", text))
    prose = _CODE.sub("", text)
    # A tag that is named like a tool: `<run_shell>`, but not `<final_answer>`.
    tags = [tag for tag in _TAG.findall(prose)[:50] if f"</{tag}>" in prose]
    is_tool = any(tag in ("bash", "shell") or ("_" in tag and name_risk(split_name(tag)[:1])) for tag in tags)
    return is_tool or "```tool_" in text or bool(_CALL_IN_TEXT.search(prose) or any(signs_in(whole, 0)))


class Unread:
    """Keeps the signs in one conversation that none of its calls accounts for."""

    def __init__(self) -> None:
        self.signs: list[Sign] = []
        self._ids: deque[str] = deque(maxlen=500)
        self.tools: set[str] = set()
        self._last_turn: Said | None = None
        self._wrote_call = False

    def in_record(self, record: object, events: list[Event], place: Place) -> None:
        """A format may show one call several times, before or after the record that is read for it."""
        calls = [event for event in events if isinstance(event, Call)]
        ids, tools = {call.id for call in calls if call.id}, {call.tool for call in calls}
        self._ids.extend(ids)
        self.tools |= tools if len(self.tools) < 1000 else set()
        self.signs = [sign for sign in self.signs if sign.id not in ids]
        if not events or not all(isinstance(event, Result) for event in events):
            for sign in signs_in(record, place.line):
                if not (sign.id in self._ids or sign.tool in tools or (calls and not sign.tool)):
                    self._keep(sign)

    def in_text(self, event: Event) -> Event:
        """What comes back to a call that is written as text is a tool's output, although it has the user's role."""
        if not isinstance(event, Said):
            self._last_turn, self._wrote_call = None, False
            return event
        asked, wrote_call, text = self._last_turn, self._wrote_call, clipped(event.text)
        if event.speaker == "assistant":
            self._last_turn, self._wrote_call = event, _writes_a_call(text)
            if self._wrote_call:
                self._keep(Sign(event.place.line))
        elif wrote_call or _OUTPUT_IN_TEXT.search(text):
            if asked and not wrote_call:
                self._keep(Sign(asked.place.line))
            return Result(event.place, "", event.text)
        return event

    def _keep(self, sign: Sign) -> None:
        if len(self.signs) < 100 and sign not in self.signs:
            self.signs.append(sign)

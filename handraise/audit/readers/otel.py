"""OpenTelemetry GenAI spans, from OTLP JSON, Tempo, Jaeger or an SDK's console.

Spans come in any order, and each model span repeats the conversation so far. So they are gathered by trace, sorted,
and merged. A span is a message here: `message_index` counts the spans of the file.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from handraise.audit.readers.conversations import Conversation
from handraise.audit.readers.signs import Sign
from handraise.core.messages import base
from handraise.core.messages.base import Json, as_dict, as_str, decoded, dicts, first
from handraise.core.messages.events import Call, Event, Permission, Place, Result, Said

FORMAT = "otel-genai"
MAX_HELD = 32 * 1024 * 1024
"""About how many bytes of spans wait for the rest of their conversation. Past it, the oldest are audited."""

_CONTAINERS = (
    *("batches", "resourceSpans", "scopeSpans", "instrumentationLibrarySpans", "spans", "resource_spans"),
    *("scope_spans", "resourceLogs", "scopeLogs", "logRecords", "trace", "traces", "data"),
)
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,6})\.(?:tool_calls\.(\d{1,4})\.)?(?:\w+\.)?(\w+)")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "gen_ai.tool.input", "tool_arguments")
_OUTPUTS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "gen_ai.tool.output", "tool_response")
# Other conventions than GenAI's name a tool in these.
_OTHER_TOOLS = ("tool.name", "ai.toolCall.name", "tool_call.function.name")
_OTHER_KINDS = ("openinference.span.kind", "traceloop.span.kind")
_NO_MESSAGES = Permission("unrecorded", "the trace does not hold the conversation's messages")


@dataclass
class _Span:
    start: tuple[int, str]
    trace: str
    events: list[Event]
    ran_tool: bool = False
    has_history: bool = False


@dataclass
class _Trace:
    conversation: str = ""
    spans: list[_Span] = field(default_factory=list)
    size: int = 0


class Traces:
    """Gathers the spans of one file, and gives back the events of each conversation."""

    def __init__(self) -> None:
        self._traces: dict[str, _Trace] = {}
        self._count = 0
        self._held = 0
        self.signs: list[Sign] = []
        """Of calls that were not read."""

    def add(self, spans: list[Json], line: int) -> Iterator[list[Event]]:
        for span in spans:
            place = Place(self._count, line).of(span)
            self._count += 1
            attributes = _attributes(span)
            context = as_dict(span.get("context"))
            trace_id = as_str(first(span, "traceId", "trace_id", "traceID") or context.get("trace_id"))
            conversation = as_str(first(attributes, "gen_ai.conversation.id", "session.id"))
            read = _read_span(span, attributes, trace_id, place, self.signs)
            is_tool = any(as_str(attributes.get(key)).lower() == "tool" for key in _OTHER_KINDS)
            if not read.ran_tool and (is_tool or first(attributes, *_OTHER_TOOLS)):
                self.signs.append(Sign(place.line))
            del self.signs[100:]
            if read.events or conversation:
                trace = self._traces.setdefault(trace_id, _Trace())
                trace.conversation = trace.conversation or conversation
                trace.spans += [read] if read.events else []
                size = 200 + sum(300 + len(str(e.arguments) if isinstance(e, Call) else e.text) for e in read.events)
                trace.size += size
                self._held += size
        if self._held > MAX_HELD:
            yield from self.conversations(keep=MAX_HELD // 2)

    def conversations(self, keep: int = 0) -> Iterator[list[Event]]:
        groups: dict[str, list[str]] = defaultdict(list)
        for trace_id, trace in self._traces.items():
            groups[trace.conversation or trace_id].append(trace_id)
        for trace_ids in groups.values():
            if self._held <= keep:
                return
            traces = [self._traces.pop(trace_id) for trace_id in trace_ids]
            self._held -= sum(trace.size for trace in traces)
            if spans := [span for trace in traces for span in trace.spans]:
                yield _merge(sorted(spans, key=lambda span: span.start))


def spans_in(record: object) -> list[Json]:
    if isinstance(record, list):
        return [span for item in record for span in spans_in(as_dict(item))]
    record = as_dict(record)
    has_trace = any(key in record for key in ("traceId", "trace_id", "traceID", "context", "spanId"))
    if has_trace and ("attributes" in record or "tags" in record) and "spans" not in record:
        return [record]
    return [span for key in _CONTAINERS if key in record for span in spans_in(record[key])]


def _attributes(span: Json) -> Json:
    found = first(span, "attributes", "tags")
    return found if isinstance(found, dict) else {as_str(p.get("key")): _value(p.get("value")) for p in dicts(found)}


def _value(value: Any) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(value, dict):
        return value
    if "arrayValue" in value:
        return [_value(item) for item in dicts(as_dict(value["arrayValue"]).get("values"))]
    if "kvlistValue" in value:
        return _attributes({"attributes": as_dict(value["kvlistValue"]).get("values")})
    return first(value, "stringValue", "intValue", "doubleValue", "boolValue", "string_value")


def _read_span(span: Json, attributes: Json, trace: str, place: Place, signs: list[Sign]) -> _Span:
    # Times are whole numbers or ISO strings. Both sort by their length and then their text.
    time = str(first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timeUnixNano"))
    start, name = (len(time), time), as_str(first(span, "name", "operationName"))
    operation = attributes.get("gen_ai.operation.name") or name.partition(" ")[0]
    names_tool = attributes.get("gen_ai.tool.name") and operation not in ("chat", "invoke_agent")
    if operation == "execute_tool" or names_tool:
        tool = attributes.get("gen_ai.tool.name") or name.partition(" ")[2]
        if tool == "(merged tools)":
            return _Span(start, trace, [], ran_tool=True)
        call = base.call(place, attributes.get("gen_ai.tool.call.id"), tool, first(attributes, *_ARGUMENTS))
        status = first(as_dict(span.get("status")), "code", "status_code")
        failed = attributes.get("error.type") or status in (2, "STATUS_CODE_ERROR", "ERROR")
        result = base.result(place, call.id, first(attributes, *_OUTPUTS), tool, failed)
        return _Span(start, trace, [call, result], ran_tool=True)
    inputs, outputs = _messages(span, attributes)
    conversation = Conversation()

    def read(messages: list[Any]) -> list[Event]:
        known = (message for message in map(_as_chat, messages) if not conversation.has_unknown_role(message))
        return [replace(event, place=place) for message in known for event in conversation.read(message, place.line)]

    before, after = read(inputs), read([m if "type" in m else {"role": "assistant"} | m for m in outputs])
    signs += [sign._replace(line=place.line) for sign in conversation.unread.signs]
    # An agent's span starts before the calls that lead to its answer.
    after = [] if operation == "invoke_agent" and not any(isinstance(e, Call) for e in after) else after
    has_history = any(not isinstance(event, Said) or event.speaker != "person" for event in before)
    return _Span(start, trace, before + after, has_history=has_history)


def _messages(span: Json, attributes: Json) -> tuple[list[Json], list[Json]]:
    """What a model was sent and what it answered, under any of the conventions so far."""
    inputs: list[Json] = []
    outputs: list[Json] = []
    for event in (span, *dicts(span.get("events"))):
        fields = _attributes(event) | as_dict(decoded(_value(event.get("body"))))
        attributes = fields | attributes
        name = as_str(first(event, "eventName", "name") or fields.get("event.name"))
        if name == "gen_ai.choice":
            message = decoded(fields.get("message"))
            outputs.append(as_dict(message) or {"content": message})
        elif name.startswith("gen_ai.") and name.endswith(".message"):
            inputs.append({"role": name.split(".")[1], "tool_call_id": fields.get("id")} | fields)
    numbered: dict[tuple[str, int], Json] = {}
    for key, value in attributes.items():
        if match := _NUMBERED.fullmatch(key):
            message = numbered.setdefault((match[1], int(match[2])), {"calls": {}})
            (message["calls"].setdefault(match[3], {}) if match[3] else message)[match[4].replace("calls", "_")] = value
    for (side, _), message in sorted(numbered.items()):
        message["tool_calls"] = list(message.pop("calls").values())
        if base.role_of(message) in base.SPEAKERS and dicts(decoded(message.get("content"))):
            message["content"] = decoded(message["content"])
        (inputs if side == "prompt" else outputs).append(message)
    request, response = (as_dict(decoded(attributes.get(f"gcp.vertex.agent.llm_{k}"))) for k in ("request", "response"))
    sent = dicts(decoded(first(attributes, "gen_ai.input.messages", "gen_ai.prompt")))
    answered = dicts(decoded(first(attributes, "gen_ai.output.messages", "gen_ai.completion")))
    return sent or inputs or dicts(request.get("contents")), answered or outputs or dicts([response.get("content")])


def _as_chat(message: object) -> object:
    """A message with GenAI's typed parts, in the blocks of Anthropic's. Any other form has a reader of its own."""
    record = as_dict(message)
    parts = dicts(record.get("parts")) or [p for p in dicts(record.get("content")) if "tool" in str(p.get("type"))]
    if not any("type" in part for part in parts):
        return message
    blocks = []
    for part in dicts(first(record, "parts", "content")):
        kind, call_id = as_str(part.get("type")), first(part, "tool_use_id", "id")
        if kind in ("tool_call", "server_tool_call", "tool_use"):
            given = first(part, "arguments", "input")
            part = {"type": "tool_use", "id": call_id, "name": part.get("name"), "input": given}
        elif kind.endswith(("tool_call_response", "tool_result")):
            output = first(part, "response", "result", "content")
            part = {"type": "tool_result", "tool_use_id": call_id, "name": part.get("name"), "content": output}
        blocks.append(part)
    return {"role": record.get("role"), "content": blocks, "tool_calls": record.get("tool_calls")}


def _merge(spans: list[_Span]) -> list[Event]:
    """Each turn, call and result once, however many spans show it."""
    merged: list[Event] = []
    seen: set[object] = set()
    calls: dict[str, int] = {}
    # A call shows in a model's span and in its own. Without an id on both, the two are paired by the tool's name.
    unpaired: dict[tuple[bool, str], list[int]] = defaultdict(list)
    for span in spans:
        repeats: Counter[object] = Counter()
        for event in span.events:
            content = (event.tool, str(event.arguments)) if isinstance(event, Call) else event.text
            identity = (type(event), getattr(event, "speaker", ""), getattr(event, "id", "") or content)
            repeats[identity] += 1
            key = (identity, repeats[identity])
            if not isinstance(event, Call):
                # A span without history repeats nothing from another trace: the same words there are a new turn.
                if (key if span.has_history or isinstance(event, Result) else (key, span.trace)) not in seen:
                    merged.append(event)
                seen.update((key, (key, span.trace)))
                continue
            is_repeat = (span.ran_tool, key) in seen and bool(event.id or not span.ran_tool)
            seen.add((span.ran_tool, key))
            if is_repeat:
                continue
            others = unpaired[not span.ran_tool, event.tool]
            twin = calls.get(event.id) if event.id else None
            if twin is None:
                twin = next((n for n in others[:50] if not (event.id and getattr(merged[n], "id", ""))), None)
            if twin is None:
                calls[event.id] = len(merged)
                unpaired[span.ran_tool, event.tool].append(len(merged))
                merged.append(event)
                continue
            if twin in others[:50]:
                others.remove(twin)
            if span.ran_tool and isinstance(earlier := merged[twin], Call):
                # A tool's own span may hold its arguments as mere text.
                is_whole = event.arguments.keys() - {"input"} or not earlier.arguments
                merged[twin] = replace(earlier, place=event.place, arguments=(event if is_whole else earlier).arguments)
    if any(isinstance(event, Said) and event.speaker == "person" for event in merged):
        return merged
    return [replace(event, permission=_NO_MESSAGES) if isinstance(event, Call) else event for event in merged]

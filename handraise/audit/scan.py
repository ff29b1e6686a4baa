"""The audit of files and folders."""

import io
import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

from handraise.audit.auditor import Auditor, Options
from handraise.audit.readers import langfuse, otel
from handraise.audit.readers.conversations import Conversation, message_lists
from handraise.audit.readers.signs import UNREAD, Sign, signs_in
from handraise.audit.records import TOO_DEEP, read_records
from handraise.audit.report import RULES, Problem, Report, Run
from handraise.audit.second_opinion import SecondOpinion
from handraise.audit.sources import Source, expanded, sources_of
from handraise.core.errors import Invalid
from handraise.core.messages.events import Call, Event, Unreadable

Progress = Callable[[int, int | None], None]
"""Takes the bytes read so far, and the total if it is known."""

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")
_HEAD = 64 * 1024
# In a folder, this tells a damaged transcript from a file that never was one.
_TRANSCRIPT_LIKE = re.compile(
    rb'"(?:role"\s*:\s*"(?:user|assistant|system|model)|(?:tool_calls|toolCalls|messages|parentUuid|traceId)"\s*:'
    rb"|(?:session_meta|response_item|gen_ai\.|request\.created))"
)
_NO_CALL = "has a tool's result with no call before it, so that call was not audited"
_UNIQUE_ID = 12
"""Characters in a call's id that a provider made. A shorter one, such as `call_0`, comes again in each conversation."""
_MAX_ERRORS = 10
"""Broken lines that are named in one file."""


def audit(
    *paths: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    window: int = 6,
    burst: int = 3,
    require: Iterable[str] = (),
    safe: Iterable[str] = (),
    disable: Iterable[str] = (),
    model: SecondOpinion | None = None,
    progress: Progress | None = None,
) -> Report:
    """Audit transcript files, folders or globs of them, or "-" for standard input.

    `require` and `safe` are globs of tools that always, or never, need consent. `disable` holds rule ids. A bad option
    raises `Invalid`. A file that cannot be audited is in the report's `errors`, and the others are still audited.
    Nothing leaves the machine unless `model` is given.
    """
    names = [os.fspath(path) for given in paths for path in _several(given)]
    disabled = frozenset(rule.upper() for rule in _several(disable))
    if not names:
        raise Invalid("Name a transcript, a folder of them, or - for standard input.")
    if window < 1 or burst < 2:
        raise Invalid("The window must be at least 1." if window < 1 else "The burst must be at least 2.")
    if unknown := sorted(disabled - RULES.keys()):
        raise Invalid(f"There is no rule {unknown[0]} to disable. The rules are {', '.join(RULES)}.")
    options = Options(window, burst, _several(require), _several(safe), disabled, model)

    report = Report()
    names = list(dict.fromkeys(expanded(names)))
    # A session goes before its subagents' files, as only it holds what the person said about their calls.
    sources = [(name, source) for name in names for source in sources_of(name, report)]
    sources.sort(key=lambda pair: pair[1].is_subagents())
    sizes = [source.size for _, source in sources]
    total = None if None in sizes else sum(size or 0 for size in sizes)
    done = 0

    def advance(count: int) -> None:
        nonlocal done
        done += count
        if progress:
            progress(done, total)

    delegated: set[int] = set()
    empty = dict.fromkeys(names)
    for name, source in sources:
        start, before = done, len(report.runs) + len(report.errors)
        _File(source, options, report, delegated).audit(advance)
        advance(max(start + (source.size or 0) - done, 0))
        if len(report.runs) + len(report.errors) > before:
            empty.pop(name, None)
    report.errors += [Problem(name, None, "is a folder with no transcript in it") for name in empty]
    return report


def calls_in(name: str) -> tuple[list[list[Call]], list[Problem]]:
    """The tool calls of each conversation in a transcript or a folder of them, and what could not be read."""
    report, conversations = Report(), []
    options = Options(1, 2, (), (), frozenset(), None)

    class Collector(Auditor):
        def __init__(self, run: Run, options: Options, report: Report) -> None:
            super().__init__(run, options, report)
            self._calls: list[Call] = []

        def take(self, events: Iterable[Event]) -> None:
            for event in events:
                self.run.events += 1
                self._calls += [event] if isinstance(event, Call) else []

        def finish(self) -> None:
            report.runs.append(self.run)
            conversations.append(self._calls)

    for source in sources_of(name, report):
        _File(source, options, report, set(), Collector).audit(lambda _: None)
    return conversations, report.errors


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(given)


class _Counted(io.RawIOBase):
    """Reports how much is read."""

    def __init__(self, stream: Any, advance: Callable[[int], None]) -> None:
        self._stream, self._advance = stream, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count: int = self._stream.readinto(buffer)
        self._advance(count)
        return count


class _File:
    def __init__(
        self, source: Source, options: Options, report: Report, delegated: set[int], kind: type[Auditor] = Auditor
    ) -> None:
        self._delegated, self._kind = delegated, kind
        self._source, self._options, self._report = source, options, report
        self._errors: list[Problem] = []
        self._warnings: list[Problem] = []
        self._has_calls = False
        self._trace_format = otel.FORMAT
        self._call_ids: deque[str] = deque(maxlen=2000)
        self._without_call: list[Problem] = []

    def audit(self, advance: Callable[[int], None]) -> None:
        name, report = self._source.name, self._report
        runs = len(report.runs)
        is_json = name.lower().endswith(_JSON_SUFFIXES)
        damaged = is_json
        try:
            with ExitStack() as stack:
                file = sys.stdin.buffer if name == "-" else stack.enter_context(self._source.open())
                stream: io.BufferedReader = io.BufferedReader(_Counted(file, advance), _HEAD)
                head = stream.peek(_HEAD).replace(b"\0", b"")
                damaged = is_json and bool(_TRANSCRIPT_LIKE.search(head))
                starts_as_json = head.lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith((b"{", b"["))
                if is_json or starts_as_json or not self._source.in_folder:
                    self._read(stream)
        except OSError as error:
            self._errors.append(Problem(name, None, f"cannot be read: {error.strerror}"))
        except Unreadable as error:
            self._errors.append(Problem(name, error.line, str(error)))
        except RecursionError:
            self._errors.append(Problem(name, None, TOO_DEEP))
        if len(report.runs) > runs:
            # A line that could not be read may hold the call, and is then the cause to name.
            report.errors += self._errors or self._without_call
            report.warnings += self._warnings
        elif self._source.in_folder and not (self._has_calls or (damaged and (self._errors or self._warnings))):
            report.skipped += 1
        else:
            cause = "is no transcript: it holds no messages in a format that the auditor knows"
            report.errors += self._errors[:1] or [Problem(name, None, cause)]

    def _complain(self, message: str, line: int, is_error: bool) -> None:
        if len(problems := self._errors if is_error else self._warnings) < _MAX_ERRORS:
            problems.append(Problem(self._source.name, line, message))

    def _auditor(self, line: int) -> Auditor:
        return self._kind(Run(self._source.name, line), self._options, self._report)

    def _read(self, stream: io.BufferedReader) -> None:
        """A record is a whole conversation, some spans, or the next message of the file's own conversation."""
        own, auditor, traces = Conversation(self._delegated), self._auditor(1), otel.Traces()
        try:
            for line, record in read_records(stream, self._complain):
                try:
                    if not own.is_session and (spans := otel.spans_in(record)):
                        self._audit_traces(traces.add(spans, line))
                    elif not own.is_session and (spans := langfuse.spans_in(record)):
                        self._trace_format = langfuse.FORMAT
                        self._audit_traces(traces.add(spans, line))
                    elif not own.is_session and (lists := message_lists(record)):
                        self._audit_lists(record, lists, line)
                    else:
                        auditor.take(own.read(record, line))
                except Unreadable as error:
                    self._complain(str(error), error.line or line, error.is_error)
        finally:
            self._audit_traces(traces.conversations())
            self._finish_conversation(own, auditor)
            self._name_unread([*own.unread.signs, *traces.signs])

    def _name_unread(self, signs: list[Sign]) -> None:
        self._has_calls |= bool(signs)
        for line in sorted({sign.line for sign in signs}):
            self._complain(UNREAD, line, True)

    def _audit_lists(self, record: object, lists: list[list[Any]], line: int) -> None:
        unread = [self._audit_messages(messages, line).unread for messages in lists]
        self._name_unread([sign for each in unread for sign in each.signs])
        tools = {tool for each in unread for tool in each.tools}
        read = {id(message) for messages in lists for message in messages}
        # What stands beside the messages often repeats their calls, so only other tools count.
        beside = signs_in(record, line, read)
        self._name_unread([sign for sign in beside if sign.tool not in tools and (sign.tool or not tools)])

    def _audit_messages(self, messages: list[Any], line: int) -> Conversation:
        conversation, auditor = Conversation(self._delegated), self._auditor(getattr(messages[0], "line", line))
        for message in messages:
            try:
                auditor.take(conversation.read(message, line))
            except Unreadable as error:
                self._complain(str(error), error.line or line, error.is_error)
        self._finish_conversation(conversation, auditor)
        return conversation

    def _audit_traces(self, conversations: Iterable[list[Event]]) -> None:
        for events in conversations:
            auditor = self._auditor(events[0].place.line)
            auditor.run.format = self._trace_format
            auditor.take(events)
            self._finish(auditor)

    def _finish_conversation(self, conversation: Conversation, auditor: Auditor) -> None:
        auditor.take(conversation.finish())
        auditor.run.format = conversation.format
        if auditor.run.events or conversation.is_session:
            self._finish(auditor)

    def _finish(self, auditor: Auditor) -> None:
        auditor.finish()
        for id, line in auditor.results_without_call:
            # A request that goes on from an earlier response holds only the results of its calls.
            problem = Problem(self._source.name, line, _NO_CALL)
            if id not in self._call_ids and problem not in self._without_call:
                self._without_call = [*self._without_call, problem][:_MAX_ERRORS]
        self._call_ids.extend(id for id in auditor.call_ids if len(id) >= _UNIQUE_ID)

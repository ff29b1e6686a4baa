"""OpenHands' events: the actions and observations of its trajectories, and the events of its SDK."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from handraise.core.messages import base
from handraise.core.messages.base import Json, Reader, as_dict, as_str, first
from handraise.core.messages.events import Call, Event, Outcome, Permission, Place, Result

_TOOLS = {"run": "execute_bash", "run_ipython": "execute_ipython_cell", "write": "write_file", "read": "read_file"}
_NO_CALLS = ("system", "recall", "think", "null", "condensation", "condensation_request", "task_tracking", "reject")
_NO_ARGUMENTS = ("thought", "kind", "confirmation_state", "is_confirmed", "security_risk")
_ROLES = {"user": "user", "agent": "assistant"}


class OpenHands(Reader):
    format = "openhands"

    def __init__(self) -> None:
        # In confirmation mode an action is written when it is asked about, and again when it is decided.
        self._asked: Call | None = None
        # A thought has an observation too, and so has a command that the person ran.
        self._no_calls: deque[str] = deque(maxlen=100)

    def matches(self, record: Json) -> bool:
        if record.get("source") not in ("user", "agent", "environment", "hook"):
            return False
        is_action = isinstance(record.get("action"), str) and "args" in record
        return is_action or "observation" in record or as_str(record.get("kind")).endswith(("Event", "Observation"))

    def read(self, record: Json, place: Place) -> Iterator[Event]:
        if "kind" in record:
            yield from _sdk_event(record, place)
        elif "observation" not in record:
            yield from self._action(record, place)
        elif as_str(record.get("cause")) in self._no_calls:
            return
        elif record.get("cause") is not None and record["observation"] not in ("null", "agent_state_changed", "recall"):
            if self._asked and self._asked.id == as_str(record["cause"]):
                yield self._asked
                self._asked = None
            outcome: Outcome = "failed" if record["observation"] == "error" or record.get("success") is False else "ran"
            outcome = "refused" if record["observation"] == "user_rejected" else outcome
            yield Result(place, as_str(record["cause"]), base.output_of(record.get("content")), outcome=outcome)

    def unread(self, record: Json) -> object:
        return None

    def finish(self) -> Iterator[Event]:
        asked, self._asked = self._asked, None
        if asked:
            yield asked
        if asked and not asked.permission:
            yield Result(asked.place, asked.id, "", outcome="stopped")

    def _action(self, record: Json, place: Place) -> Iterator[Event]:
        action, given, source = as_str(record.get("action")), as_dict(record.get("args")), record["source"]
        if source != "agent" or action in (*_NO_CALLS, "message", "finish", "change_agent_state"):
            self._no_calls.append(as_str(record.get("id")))
        if action in ("message", "finish"):
            yield from base.said(place, _ROLES.get(source, ""), first(given, "content", "final_thought"))
        elif action == "change_agent_state":
            if self._asked and source == "user" and given.get("agent_state") == "user_confirmed":
                allowed = Permission("approved", "the person allowed it at the prompt", place)
                self._asked = replace(self._asked, permission=allowed)
        elif source == "agent" and action not in _NO_CALLS:
            tool, arguments = _TOOLS.get(action, action), _arguments(given)
            if action in ("call_tool_mcp", "mcp"):
                tool, arguments = as_str(given.get("name")), given.get("arguments")
            elif action == "edit":
                arguments = {"path": given.get("path")}
            call, asked = base.call(place, record.get("id"), tool, arguments), self._asked
            if asked and (asked.tool, asked.arguments) == (call.tool, call.arguments):
                call, self._asked = replace(call, permission=asked.permission), None
            else:
                yield from self.finish()
                yield from base.said(place, "assistant", given.get("thought"))
            state = first(given, "confirmation_state", "is_confirmed")
            if state == "awaiting_confirmation":
                self._asked = call
                return
            yield call
            if state == "rejected":
                yield Result(place, call.id, "", outcome="refused")


def _arguments(given: Json) -> object:
    return {key: value for key, value in given.items() if key not in _NO_ARGUMENTS}


def _sdk_event(event: Json, place: Place) -> Iterator[Event]:
    kind, call_id, tool = event["kind"], event.get("tool_call_id"), event.get("tool_name")
    if kind == "MessageEvent":
        yield from base.said(place, _ROLES.get(event["source"], ""), as_dict(event.get("llm_message")).get("content"))
    elif kind == "ActionEvent":
        action, asked = as_dict(event.get("action")), as_dict(event.get("tool_call"))
        yield from base.said(place, "assistant", action.get("message") if tool == "finish" else event.get("thought"))
        written = (as_dict(asked.get("function")) or asked).get("arguments")
        call = base.call(place, call_id, tool, _arguments(base.arguments_of(written) or action))
        # The classifier knows this editor by its older name.
        yield replace(call, tool="str_replace_editor") if tool == "file_editor" else call
    elif kind == "UserRejectObservation":
        outcome: Outcome = "refused" if event.get("rejection_source", "user") == "user" else "stopped"
        yield Result(place, as_str(call_id), as_str(event.get("rejection_reason")), as_str(tool), outcome)
    elif kind in ("ObservationEvent", "AgentErrorEvent"):
        seen = as_dict(event.get("observation"))
        text = base.output_of(event.get("error") or first(seen, "content", "output"))
        failed = kind == "AgentErrorEvent" or seen.get("is_error") or seen.get("exit_code")
        yield Result(place, as_str(call_id), text, outcome="failed" if failed else "ran")

"""Before a tool call: pass it in silence, put it to the person in Claude Code's own prompt, or send it to the queue."""

import os
import re
from contextlib import suppress

from handraise.core.risk import classify
from handraise.hosts.coding import rules
from handraise.hosts.coding.conversations import note_call
from handraise.hosts.coding.event import AWAY, Event
from handraise.hosts.coding.places import surroundings
from handraise.hosts.coding.responder import NOT_ACCEPTED, Responder, decision

INBOX_TOOL = "mcp__(plugin_handraise_)?handraise__"
"""How the name of each of the inbox's tools begins."""


def before_tool(event: Event, responder: Responder, wait: str) -> None:
    responder.limit(responder.left, NOT_ACCEPTED)
    where = surroundings(event)
    risk = classify(event.tool, event.arguments, where)
    if not risk.consequential and re.match(INBOX_TOOL, event.tool):
        _before_inbox_tool(event, responder)
        return
    fitting = rules.fitting(event.folder, event.tool, event.arguments, where)
    naming = [rule for rule in fitting if rules.singles_out(rule)]
    if not (risk.consequential or naming):
        return
    # The host's prompt can stand in for one person's yes. It cannot deny, judge, allow or count to two.
    if _is_at_the_prompt(event) and all(rule["effect"] == "ask" and rule["approvers"] == 1 for rule in fitting):
        why = f"{risk.reason} ({risk.tier} risk)." if risk.consequential else naming[0]["reason"]
        responder.reply(decision("ask", f"handraise: {why or 'A rule asks about this call.'}"))
        return
    from handraise.hosts.coding.held_call import hold

    hold(event, responder, where, risk, wait)


def _is_at_the_prompt(event: Event) -> bool:
    return event.shows_our_question and not os.environ.get("HANDRAISE_URL") and event.folder.read(AWAY) is None


def _before_inbox_tool(event: Event, responder: Responder) -> None:
    if event.text("agent_id") and event.tool.endswith("__assign_task"):
        responder.reply(decision("deny", "Only the main agent assigns tasks. Put the question in your report to it."))
    elif event.is_claude and event.conversation and (call := event.text("tool_use_id")):
        with suppress(Exception):  # Without the note, the server falls back on the session that it began in.
            note_call(event.folder, call, event.conversation)

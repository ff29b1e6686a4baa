"""A call in the queue: sending it, waiting for a person, and telling the host what came of it."""

import asyncio
import dataclasses
import logging
import os
import uuid
from contextlib import suppress
from typing import cast

from handraise.client import Client
from handraise.core.action import Action
from handraise.core.endings import edit_notice, ending
from handraise.core.errors import HandraiseError, Unavailable
from handraise.core.risk import Risk, Surroundings
from handraise.hosts import local_service
from handraise.hosts.coding import desktop, rules, second_prompt
from handraise.hosts.coding.abandoned import cancelled_if_we_die
from handraise.hosts.coding.event import Event
from handraise.hosts.coding.exchange import Exchange, Reply, decision, for_event
from handraise.hosts.coding.limits import GRACE, cut, seconds


def hold(event: Event, exchange: Exchange, where: Surroundings, risk: Risk, wait: str) -> None:
    logging.disable()
    asyncio.run(_hold(event, exchange, where, risk, wait))


async def _hold(event: Event, exchange: Exchange, where: Surroundings, risk: Risk, wait: str) -> None:
    patience = seconds(wait)
    # Each step gives up just before the deadline would, because it can name the cause.
    client = await local_service.caller(event.folder, within=exchange.left - 0.5)
    client.patience = max(exchange.left - 1, 0.1)
    id = str(uuid.uuid4())
    with cancelled_if_we_die(id, event.folder):
        action = await client.act(
            rules.AGENT,
            event.tool,
            event.arguments,
            id=id,
            conversation=event.conversation,
            call_id=event.text("tool_use_id") or None,
            metadata={"host": event.host} | ({"subagent": kind} if (kind := event.text("agent_type")) else {}),
            place=dataclasses.asdict(where),
            timeout=wait,
            wait=0,
        )
        exchange.limit(patience + GRACE, f"Nobody approved it within {wait}.")
        copying = asyncio.create_task(_copy_rules(client, event))
        action = await _outcome(client, event, exchange, action, risk)
        await asyncio.wait([copying], timeout=1)
    if not action.allowed:
        exchange.reply(decision("deny", cut(f"handraise: {ending(action)}")))
    elif problem := _unusable_edit(event, action):
        exchange.reply(decision("deny", cut(f"handraise: {problem}")))
    elif reply := _approval(event, await client.claim(id, reports=False)):
        exchange.reply(reply)


async def _copy_rules(client: Client, event: Event) -> None:
    with suppress(HandraiseError, OSError):
        rules.keep_copy(event.folder, (await client.tool_rules(rules.AGENT)).model_dump())


async def _outcome(client: Client, event: Event, exchange: Exchange, action: Action, risk: Risk) -> Action:
    """Through any restart of the service, until it is decided, it expires, or our own deadline ends the process."""
    client.patience, told = 3, False
    while action.status != "done":
        if action.status == "waiting" and not told:
            told = True
            exchange.remark(f"handraise: waiting for a person at {client.review_url(action.id)}")
            desktop.notify(f"{risk.reason}. Decide in the dashboard, or with `handraise review`.")
        try:
            action = cast(Action, await client.wait_for(action.id, wait=10 if told else 0.2))
        except Unavailable:
            if not os.environ.get("HANDRAISE_URL"):
                local_service.start(event.folder)
    client.patience = GRACE
    return action


def _unusable_edit(event: Event, action: Action) -> str | None:
    """Codex would take such an edit for a failure of the hook, and run the original call."""
    needs_command = not event.is_claude and event.tool in ("Bash", "apply_patch")
    if action.edited_by and needs_command and not isinstance(action.arguments.get("command"), str):
        return f"{event.tool} did not run. {action.edited_by} edited it, and left it no `command` as text."
    return None


def _approval(event: Event, claimed: Action) -> Reply | None:
    """Only a person's yes skips the host's own prompt. After a rule's or the judge's, the host decides as usual."""
    if claimed.allowed_by not in ("person", "grant"):
        return None
    approved = f"Approved in handraise by {claimed.decided_by or 'a standing approval'}."
    note = edit_notice(claimed) or (claimed.reason and f"{approved} Their note: {claimed.reason}")
    context = {"additionalContext": cut(note)} if note else {}
    if not event.is_claude:
        second_prompt.note_approval(event, claimed.arguments)
    if claimed.edited_by:
        return decision("allow", approved, updatedInput=claimed.arguments, **context)
    if event.is_claude:
        return decision("allow", approved, **context)
    # To Codex, `allow` with no edit is a failure of the hook.
    return for_event("PreToolUse", **context) if context else None

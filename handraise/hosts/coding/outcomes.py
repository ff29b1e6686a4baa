"""How an action ended, in the form that its host obeys."""

from handraise.core.actions.action import Action
from handraise.core.actions.endings import edit_notice, ending
from handraise.hosts.coding import second_prompt
from handraise.hosts.coding.event import Event
from handraise.hosts.coding.limits import cut
from handraise.hosts.coding.responder import Reply, decision, for_event


def refusal(event: Event, found: object) -> Reply | None:
    """None if the action may be claimed."""
    action = Action.model_validate(found)
    if not action.allowed:
        return decision("deny", cut(f"handraise: {ending(action)}"))
    # Codex would take such an edit for a failure of the hook, and run the original call.
    needs_command = not event.is_claude and event.tool in ("Bash", "apply_patch")
    if action.edited_by and needs_command and not isinstance(action.arguments.get("command"), str):
        problem = f"{action.edited_by} edited it, and left it no `command` as text."
        return decision("deny", f"handraise: {event.tool} did not run. {problem}")
    return None


def approval(event: Event, found: object) -> Reply | None:
    """Only a person's yes skips the host's own prompt. After a rule's or the judge's, the host decides as usual."""
    claimed = Action.model_validate(found)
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

"""Opening, reading and ending conversations, and taking over what an ended one left."""

from collections.abc import Sequence
from typing import Literal

from handraise.config import CODING
from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict, Forbidden, Invalid
from handraise.core.page import Page
from handraise.core.tasks import (
    MAX_OPEN,
    UNREAD,
    Conversation,
    Delivery,
    Inbox,
    Opening,
    TakeOver,
    Task,
    tasks_url,
    title_key,
)
from handraise.reviews import lifecycle as reviews
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store import reviews as review_rows
from handraise.store.accounts import visibility
from handraise.store.tasks import conversations, tasks
from handraise.store.transaction import Reader, Transaction, now


async def inbox_of(backend: Backend, db: Reader, conversation: Conversation, reviewer: Identity | None = None) -> Inbox:
    """As its caller sees it, or with only what `reviewer` may see."""
    pending = await tasks.pending(db, conversation, reviewer)
    placed, live = conversation.project is not None, conversation.ended_at is None
    return Inbox(
        conversation=conversation,
        url=backend.url and tasks_url(backend.url, conversation.id),
        open=[task for task in pending if task.response is None],
        unread=sorted((task.response for task in pending if task.response), key=lambda one: one.saved_at),
        closed=await tasks.closed(db, conversation, reviewer),
        orphans=await tasks.orphans(db, conversation, reviewer) if placed and live else [],
        successors=await conversations.live_beside(db, conversation) if placed and pending and not live else [],
    )


async def open_conversation(backend: Backend, caller: str, id: str, opening: Opening) -> Inbox:
    async with backend.store.write() as tx:
        known = await conversations.ensure(tx, caller, id)
        if known.ended_at:
            tx.emit("conversation.resumed", agent=CODING, actor=caller, data={"conversation": id})
        conversation = await conversations.change(
            tx,
            known,
            ended_at=None,
            project=known.project or opening.project,
            host=known.host or opening.host,
            idle=known.idle if opening.idle is None else opening.idle,
        )
    async with backend.store.read() as db:
        return await inbox_of(backend, db, conversation)


async def read(backend: Backend, caller: str, id: str, seconds: float, until: Literal["saved", "unread"]) -> Inbox:
    """The inbox as soon as it has such a response or none can come, or as it is when the time is up."""
    states: Sequence[Delivery] = ["saved"] if until == "saved" else UNREAD
    if seconds:
        await backend.store.feed.wait_until(lambda db: _is_wait_over(db, caller, id, states), bool, seconds)
    async with backend.store.read() as db:
        conversation = await conversations.find(db, caller, id)
        return await inbox_of(backend, db, conversation or Conversation(id=id, caller=caller, started_at=now()))


async def _is_wait_over(db: Reader, caller: str, id: str, states: Sequence[Delivery]) -> bool:
    conversation = await conversations.find(db, caller, id)
    if conversation is None or conversation.ended_at:
        return True
    found = await tasks.pending(db, conversation, states=states)
    return not found or any(task.response for task in found)


def _reviews_tasks(backend: Backend, who: Identity) -> bool:
    return visibility.reviews_agent(who, backend.config.agents, CODING)


async def listed(backend: Backend, who: Identity, id: str | None, cursor: str | None, limit: int) -> Page[Inbox]:
    async with backend.store.read() as db:
        if id is None:
            found = await tasks.busy_conversations(db, who, cursor, limit)
        else:
            found = Page(items=await conversations.named(db, id))
        inboxes = [await inbox_of(backend, db, conversation, who) for conversation in found.items]
    shown = [inbox for inbox in inboxes if inbox.open or inbox.unread or _reviews_tasks(backend, who)]
    return Page(items=shown, next=found.next)


async def end(backend: Backend, who: Identity, caller: str, id: str) -> Conversation:
    """Its tasks stay open. A person can end one whose host died without saying so."""
    if who.name != caller and not _reviews_tasks(backend, who):
        raise conversations.missing(id)
    async with backend.store.write() as tx:
        await conversations.lock(tx, caller, id)
        conversation = await (conversations.ensure if who.name == caller else conversations.get)(tx, caller, id)
        if conversation.ended_at:
            return conversation
        tx.emit("conversation.ended", agent=CODING, actor=who.name, data={"conversation": id})
        return await conversations.change(tx, conversation, ended_at=now(), idle=None)


async def take_over(backend: Backend, who: Identity, caller: str, id: str, wish: TakeOver) -> Inbox:
    """Move an ended conversation's open tasks and unsent responses to the live conversation `id`."""
    if who.is_named(caller):
        raise Forbidden("Only a person can take tasks over, not the caller that assigned them.")
    if not _reviews_tasks(backend, who):
        raise conversations.missing(id)
    async with backend.store.write() as tx:
        await conversations.lock(tx, caller, id, wish.source)
        heir, source = await conversations.get(tx, caller, id), await conversations.get(tx, caller, wish.source)
        _refuse_unrelated(heir, source)
        left = await tasks.pending(tx, source, who, ["saved"])
        moving = [task for task in left if wish.tasks is None or task.id in wish.tasks]
        if not moving or {task.id for task in moving} < set(wish.tasks or ()):
            raise Conflict("That conversation's tasks have changed since you saw them. Look again.")
        titles = {title_key(task.title) for task in await tasks.pending(tx, heir, states=())}
        total = len(titles | {title_key(task.title) for task in moving if task.response is None})
        if total > MAX_OPEN:
            raise Conflict(
                f"That would make {total} open tasks in one conversation, and the limit is {MAX_OPEN}. Answer some "
                "first, or take over fewer."
            )
        for task in moving:
            await _inherit(backend, tx, task, heir, who, asked_again=title_key(task.title) in titles)
        return await inbox_of(backend, tx, heir, who)


def _refuse_unrelated(heir: Conversation, source: Conversation) -> None:
    if heir.project is None or heir.project != source.project:
        raise Invalid("Tasks can be taken over only within one project.")
    if source.ended_at is None:
        raise Conflict("That conversation has not ended, or was resumed, so its tasks stay with it.")
    if heir.ended_at is not None:
        raise Conflict("The conversation that would take over has ended too.")


async def _inherit(
    backend: Backend, tx: Transaction, task: Task, heir: Conversation, who: Identity, *, asked_again: bool
) -> None:
    request = await requests.lock(tx, task.id)
    if asked_again and request.status != "done":
        reason = "The conversation that took over has an open task with this title."
        await reviews.wake(backend, tx, await reviews.close(tx, request, actor=who.name, reason=reason))
        return
    # A new version, so that an answer typed for the old conversation is not sent to this one unseen.
    version = task.version + 1
    if review := await review_rows.find(tx, task.id):
        await review_rows.change(tx, review, version=version)
    await tasks.change(tx, task.id, conversation=heir.id)
    await requests.change(tx, request, conversation=heir.id, detail=request.detail.changed(version=version))
    requests.emit(tx, request, "task.taken_over", actor=who.name, source=task.conversation, conversation=heir.id)

"""Accepting and deciding tasks, and following each response to the agent."""

import json
import secrets

from handraise.config import CODING
from handraise.core.accounts.identity import Identity
from handraise.core.errors import Conflict, Invalid, NotFound
from handraise.core.request import Result
from handraise.core.reviews import OUTCOMES, Decision, Hold
from handraise.core.tasks import (
    MAX_OPEN,
    UNREAD,
    Conversation,
    Delivery,
    NewTask,
    Receipt,
    Response,
    Task,
    TaskDetail,
    TaskResult,
    TaskReviewDetail,
    option_key,
    refuse_secrets,
    title_key,
)
from handraise.core.text import excerpt
from handraise.reviews import lifecycle as reviews
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store import reviews as review_rows
from handraise.store.requests import RequestRow
from handraise.store.reviews import ReviewRow
from handraise.store.tasks import conversations, tasks
from handraise.store.transaction import Transaction, now

_REASONS = {
    "do": "The agent asks you to do something.",
    "answer": "The agent has a question.",
    "choose": "The agent asks you to choose.",
}
_COMES_FROM: dict[Delivery, tuple[Delivery, ...]] = {
    "unknown": ("saved",),
    "accepted": ("unknown",),
    "saved": ("unknown",),
    "acknowledged": UNREAD,
}


async def accept(backend: Backend, tx: Transaction, agent: str, new: NewTask, caller: str) -> RequestRow:
    """Store a task with its review open, or find it again by id or title. Its workflow is still to be started."""
    if agent != CODING:
        raise Invalid(f"Tasks belong to the agent {CODING!r}.")
    refuse_secrets(_texts(new), "Leave it out, and say where it is kept instead.")
    conversation = await conversations.ensure(tx, caller, new.conversation)
    if new.id is None or await requests.find(tx, new.id) is None:
        # An agent that assigns a task is there, whatever its hooks last said.
        await conversations.change(tx, conversation, ended_at=None, idle=None if conversation.idle is None else False)
        if twin := _same_title_or_room(await tasks.pending(tx, conversation, states=()), new.title):
            return await requests.get(tx, twin.id)

    settings = reviews.settings_of(backend, agent).model_copy(update={"timeout": new.timeout, "remind_before": None})
    title = " ".join(new.title.split())
    asked = TaskReviewDetail(task_kind=new.kind, title=title, detail=new.detail or "", options=new.options or [])
    detail = TaskDetail(**dict(asked))
    row = requests.new(new, kind="task", agent=agent, caller=caller, query=title, group=settings.group, detail=detail)
    request, is_new = await requests.add(tx, row)
    if not is_new:
        return request
    await tasks.add(tx, request.id, conversation.id)
    request = await reviews.open_review(tx, request, Hold(cause="task", reason=_REASONS[new.kind]), settings, asked)
    review = await review_rows.find(tx, request.id)
    if review and review.deadline:
        request = await requests.change(tx, request, detail=detail.changed(deadline=review.deadline))
    return request


def _texts(new: NewTask) -> dict[str, str]:
    return {
        "title": new.title,
        "detail": new.detail or "",
        "options": "\n".join(new.options or []),
        "metadata": json.dumps(new.metadata),
        "conversation": new.conversation,
        "id": new.id or "",
    }


def _same_title_or_room(waiting: list[Task], title: str) -> Task | None:
    key = title_key(title)
    twin = next((task for task in waiting if title_key(task.title) == key), None)
    if twin is None and len(waiting) >= MAX_OPEN:
        raise Conflict(
            f"This conversation already has {MAX_OPEN} open tasks, which is the limit. Carry on with other work until "
            "one is answered, or withdraw one that matters less, and then assign this again.",
            open=[task.id for task in waiting],
        )
    return twin


async def submit(backend: Backend, new: NewTask, caller: str) -> Task:
    async with backend.store.write() as tx:
        request = await accept(backend, tx, CODING, new, caller)
    if request.status != "done":
        await backend.engine.start(request)
    return tasks.shown(request)


async def decide(
    backend: Backend, tx: Transaction, request: RequestRow, review: ReviewRow, who: Identity, decision: Decision
) -> None:
    response = _response_of(decision, tasks.shown(request), who)
    result = Result(
        outcome=OUTCOMES[decision.decision],
        answer=response.answer,
        choice=response.answer if response.result == "chose" else None,
        answered_by="human",
    )
    await tasks.change(tx, request.id, response=response.id, delivery=response.delivery)
    detail = request.detail.changed(response=response)
    data = {"confirm_secret": True} if decision.confirm_secret else None
    await reviews.conclude(backend, tx, request, who, decision, result, data, detail=detail)


def _response_of(decision: Decision, task: Task, who: Identity) -> Response:
    """What the agent gets from this decision, or why it is invalid."""
    declined, answer, note = decision.decision == "reject", decision.answer, decision.reasoning.strip()
    if extra := decision.beyond("confirm_secret", *([] if declined else ["answer"])):
        raise Invalid(f"`{extra[0]}` has no place in `{decision.decision}` of a task.")
    if not decision.confirm_secret:
        texts = {"answer": answer or "", "reasoning": decision.reasoning}
        refuse_secrets(texts, "Remove it or, if it is no secret, send it again with `confirm_secret`.")
    result: TaskResult
    if declined:
        if not note:
            raise Invalid("Declining needs `reasoning`: the agent has to know how to go on.")
        result = "declined"
    elif task.task_kind == "do" and decision.decision == "approve":
        result = "done"
    elif answer is None:
        raise Invalid(
            f"This task needs `answer`{': one of its options, or your own' if task.options else ''}."
            if task.task_kind != "do"
            else "`override` needs `answer`. To mark this task done, use `approve`."
        )
    else:
        chosen = next((option for option in task.options if option_key(option) == option_key(answer)), None)
        result, answer = ("chose", chosen) if chosen else ("answered", answer)
    return Response(
        id=f"r-{secrets.token_hex(8)}",
        task=task.id,
        title=task.title,
        result=result,
        answer=answer,
        note=note or None,
        by=who.name,
        saved_at=now(),
    )


async def hand_over(backend: Backend, caller: str, id: str, only: list[str] | None) -> list[Response]:
    """Saved responses, each to one sender ever. They are marked before they are sent, so a crash repeats nothing."""
    async with backend.store.write() as tx:
        await conversations.lock(tx, caller, id)
        if (conversation := await conversations.find(tx, caller, id)) is None:
            return []
        found = await tasks.pending(tx, conversation, states=["saved"])
        saved = [task.response for task in found if task.response and (only is None or task.response.id in only)]
        return [await _move(tx, conversation, one, "unknown") for one in sorted(saved, key=lambda one: one.saved_at)]


async def record_receipt(backend: Backend, caller: str, id: str, receipt: Receipt) -> list[Response]:
    """A response that is further on already stays there, so a late or repeated receipt does no harm."""
    async with backend.store.write() as tx:
        conversation = await conversations.ensure(tx, caller, id)
        found = await tasks.with_responses(tx, conversation, receipt.responses)
        responses = {task.response.id: task.response for task in found if task.response}
        if unknown := [one for one in receipt.responses if one not in responses]:
            raise NotFound(f"This conversation has no response {excerpt(unknown[0])!r}, so nothing was changed.")
        return [await _move(tx, conversation, response, receipt.delivery) for response in responses.values()]


async def _move(tx: Transaction, conversation: Conversation, response: Response, delivery: Delivery) -> Response:
    """Only under the conversation's lock, which is what keeps `response` current."""
    if response.delivery not in _COMES_FROM[delivery]:
        return response
    request = await requests.lock(tx, response.task)
    response = response.model_copy(update={"delivery": delivery})
    await tasks.change(tx, request.id, delivery=delivery)
    await requests.change(tx, request, detail=request.detail.changed(response=response))
    requests.emit(tx, request, "task.delivery", actor=conversation.caller, delivery=delivery)
    return response

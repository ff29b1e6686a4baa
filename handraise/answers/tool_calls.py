"""An answer's own tool calls. Each is an action, under a caller that no credential has."""

from handraise.actions import lifecycle as actions
from handraise.core.accounts.identity import on_behalf_of
from handraise.core.actions.action import Call
from handraise.core.request import AnswerDetail
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.requests import RequestRow
from handraise.store.transaction import Transaction


async def accept(backend: Backend, tx: Transaction, answer: RequestRow, calls: list[Call]) -> list[RequestRow]:
    """Store the calls of a locked answer, or find them again.

    The answer's caller can neither read nor claim them, since they hold unjudged text, and cannot approve them.
    """
    known, accepted = answer.detail.actions, []
    for call in calls:
        if call.id is not None and call.id in known:
            accepted.append(await requests.get(tx, call.id))
            continue
        row = await actions.accept(backend, tx, answer.agent, call, on_behalf_of(answer.caller))
        # Outside the call's body, so that the answer's own size takes no room from its arguments.
        inherited = {"trial": answer.trial, "metadata": answer.metadata, "words": f"{row.id} {answer.words}"}
        accepted.append(await requests.change(tx, row, **inherited, detail=row.detail.changed(part_of=answer.id)))
    ids = [*known, *(row.id for row in accepted if row.id not in known)]
    await requests.change(tx, answer, detail=answer.detail.changed(actions=ids))
    return accepted


async def show_wait(tx: Transaction, action: RequestRow) -> None:
    """Let the answer that a locked action is part of show whether it waits for a person."""
    if not (id := action.detail.part_of) or (answer := await requests.lock_if_found(tx, id)) is None:
        return
    before = AnswerDetail.of(answer).waiting_on
    if (action.id in before) == (action.status == "waiting"):
        return
    after = [*before, action.id] if action.status == "waiting" else [each for each in before if each != action.id]
    await requests.change(tx, answer, detail=answer.detail.changed(waiting_on=after))
    if not before and answer.status == "running":
        requests.emit(tx, answer, "request.paused", waiting_on=after)

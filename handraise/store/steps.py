"""The steps of a request. A step that is here is never paid for again."""

import uuid

from sqlalchemy import bindparam, select, update
from sqlalchemy.exc import IntegrityError

from handraise.core.step import Step
from handraise.core.text import fold
from handraise.store import usage
from handraise.store.requests import missing
from handraise.store.tables.requests import requests, steps
from handraise.store.transaction import Reader, Transaction, one_row

_BY_KEY = one_row(select(steps.c.step).where(steps.c.request == bindparam("request"), steps.c.key == bindparam("key")))
_ADD_TO_REQUEST = one_row(
    update(requests)
    .where(requests.c.id == bindparam("this"))
    .values(words=requests.c.words + bindparam("more_words"), **usage.added(requests))
)


async def find(db: Reader, request: str, kind: str, number: int) -> Step | None:
    found = await db.value(_BY_KEY, request=request, key=f"{kind}:{number}")
    return None if found is None else Step.model_validate(found)


async def record(tx: Transaction, request: str, step: Step) -> Step:
    """Returns the step that stands: of two attempts at one step, the first. Every failure is kept."""
    key = f"{step.kind}:{uuid.uuid4().hex if step.kind == 'failure' else step.number}"
    try:
        added = await tx.insert_new(steps, request=request, key=key, step=step.stored())
    except IntegrityError:  # It was erased while its model worked.
        raise missing(request) from None
    # A search finds a draft even if another takes its place.
    words = f" {fold(step.draft)}" if added and step.kind == "draft" and step.draft else ""
    if words or step.used():
        await tx.run(_ADD_TO_REQUEST, this=request, more_words=words, **usage.amounts(step))
    return step if added else Step.model_validate(await tx.value(_BY_KEY, request=request, key=key))


async def of_request(db: Reader, request: str) -> list[Step]:
    rows = await db.rows(select(steps.c.step).where(steps.c.request == request).order_by(steps.c.seq))
    return [Step.model_validate(row["step"]) for row in rows]

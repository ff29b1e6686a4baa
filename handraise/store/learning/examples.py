"""Examples' rows and vectors. Change them only while holding `counters.lock`."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, RowMapping, and_, bindparam, delete, func, insert, or_, select, tuple_, update

from handraise.core.drafting.prompt import Precedent
from handraise.core.errors import NotFound
from handraise.core.learning.example import Doubt, Example, ExampleState, NewExample, Screened
from handraise.core.learning.spans import Spans
from handraise.core.page import Page
from handraise.core.text import fold
from handraise.store.learning import counters
from handraise.store.paging import equal_if_given, page_by
from handraise.store.tables.learning import example_vectors, examples
from handraise.store.transaction import Reader, Transaction

_later = examples.alias("later")
_REPLACED_BY = (
    select(func.max(_later.c.id))
    .where(_later.c.agent == examples.c.agent, _later.c.key == examples.c.key)
    # Spelled so that the index on the key is used, not the one on the state.
    .where(_later.c.state.not_in(("unconfirmed", "set_aside", "withdrawn")))
    .where(tuple_(_later.c.decided_at, _later.c.id) > tuple_(examples.c.decided_at, examples.c.id))
    .scalar_subquery()
)
_SHOWN = select(examples, _REPLACED_BY.label("replaced_by"))
_TEXTS = select(examples.c.id, examples.c.query, examples.c.answer, examples.c.reasoning).where(
    examples.c.agent == bindparam("agent"),
    examples.c.id.in_(bindparam("ids", expanding=True)),
    examples.c.state != "withdrawn",
    examples.c.shareable,
)
_CHUNK = 5000  # Postgres takes 32,767 parameters in one statement.


def key_of(query: str) -> int:
    return int.from_bytes(hashlib.sha256(fold(query).encode()).digest()[:8], signed=True)


def digest_of(example: NewExample | Example) -> int:
    """The same for two examples that teach the same answer to one query."""
    return key_of(repr((example.decision == "reject", fold(example.query), example.answer.encode().hex())))


def _is(example: Example) -> ColumnElement[bool]:
    return and_(examples.c.agent == example.agent, examples.c.id == example.id)


def _example(row: RowMapping) -> Example:
    return Example.model_validate({**row, "doubts": row["doubts"] or []})


async def add(tx: Transaction, agent: str, new: Sequence[Screened], *, shown: bool, **origin: Any) -> range:
    """Store examples, and return their numbers. Under the lock, numbers are committed in order.

    `shown` says that prompts show this agent's examples. `origin` is `decided_by`, `decided_at` and the like.
    """
    count = await counters.read(tx, agent)
    first, rows = count.last_example + 1, []
    for id, item in enumerate(new, first):
        state = "unconfirmed" if shown and not item.shareable else "new"
        own = {"id": id, "key": key_of(item.query), "state": state, "shareable": item.shareable}
        rows.append({"agent": agent, **origin, **item.model_dump(), **own})
    if rows:
        await tx.connection.execute(insert(examples), rows)
        # Those that wait count toward `after_examples` only once they are confirmed.
        waiting = sum(row["state"] == "unconfirmed" for row in rows)
        await counters.change(tx, agent, last_example=first + len(rows) - 1, last_seen=count.last_seen + waiting)
    return range(first, first + len(rows))


async def change(tx: Transaction, example: Example, **values: Any) -> None:
    """Never its text: processes keep that in memory."""
    await tx.run(update(examples).where(_is(example)).values(values))


async def remove(tx: Transaction, example: Example) -> None:
    await tx.run(delete(examples).where(_is(example)))


async def proposal_for(db: Reader, example: Example) -> Precedent | None:
    found = await db.value(select(examples.c.proposal).where(_is(example)))
    return Precedent.model_validate(found) if found else None


async def unscreened(db: Reader, agent: str, limit: int) -> list[Example]:
    wanted = examples.c.agent == agent, examples.c.state.in_(("new", "active", "set_aside")), ~examples.c.shareable
    query = select(examples).where(*wanted, examples.c.doubts.is_(None))
    return [_example(row) for row in await db.rows(query.limit(limit))]


async def keep_doubts(tx: Transaction, example: Example, doubts: list[Doubt]) -> None:
    await change(tx, example, shareable=not doubts, doubts=[doubt.model_dump() for doubt in doubts])


async def hold_back(tx: Transaction, agent: str) -> int:
    """Have those in use that no prompt may show wait for a person."""
    wanted = examples.c.agent == agent, examples.c.state.in_(("new", "active")), ~examples.c.shareable
    return await tx.run(update(examples).where(*wanted).values(state="unconfirmed"))


async def let_go(tx: Transaction, agent: str, active: Spans) -> None:
    """Have none wait, for an agent whose examples no prompt shows."""
    waiting = update(examples).where(examples.c.agent == agent, examples.c.state == "unconfirmed")
    for first, last in active:
        await tx.run(waiting.where(examples.c.id.between(first, last)).values(state="active"))
    await tx.run(waiting.values(state="new"))


async def get(db: Reader, agent: str, id: int) -> Example:
    for example in await some(db, agent, [id]):
        return example
    raise NotFound(f"The agent {agent!r} has no example {id}.")


async def some(db: Reader, agent: str, ids: Collection[int]) -> list[Example]:
    """Those of up to a few thousand that exist, oldest first."""
    query = _SHOWN.where(examples.c.agent == agent, examples.c.id.in_(ids)).order_by(examples.c.id)
    return [_example(row) for row in await db.rows(query)] if ids else []


async def texts(db: Reader, agent: str, ids: Sequence[int]) -> dict[int, RowMapping]:
    """What a prompt shows of these examples, less any that was withdrawn or erased."""
    return {row["id"]: row for row in await db.rows(_TEXTS, agent=agent, ids=ids)}


async def of_request(db: Reader, request: str) -> Example | None:
    row = await db.row(_SHOWN.where(examples.c.request == request, examples.c.state != "withdrawn").limit(1))
    return _example(row) if row else None


async def alike(db: Reader, agent: str, given: Collection[NewExample]) -> dict[int, Example]:
    """By `digest_of`, the latest example in any state that is one of these, or a rewrite of one."""
    keys, digests = {key_of(item.query) for item in given}, {digest_of(item) for item in given}
    query, found = _SHOWN.where(examples.c.agent == agent).order_by(examples.c.id), {}
    for row in await db.rows(query.where(examples.c.key.in_(keys))):
        example = _example(row)
        found[digest_of(example)] = example
    for row in await db.rows(query.where(examples.c.rewrite_of.in_(digests))):
        found[row["rewrite_of"]] = _example(row)
    return found


async def listed(
    db: Reader, agent: str, *, state: ExampleState | None, search: str | None, cursor: str | None, limit: int
) -> Page[Example]:
    query = _SHOWN.where(examples.c.agent == agent, equal_if_given(examples.c.state, state))
    if search:
        query = query.where(or_(*(examples.c[name].icontains(search, autoescape=True) for name in ("query", "answer"))))
    return await page_by(db, query, examples.c.id, _example, cursor, limit)


async def after(db: Reader, agent: str, id: int, limit: int) -> list[Example]:
    """Oldest first."""
    query = _SHOWN.where(examples.c.agent == agent, examples.c.id > id).order_by(examples.c.id)
    return [_example(row) for row in await db.rows(query.limit(limit))]


async def ids_in(db: Reader, agent: str, *states: ExampleState) -> list[int]:
    query = select(examples.c.id).where(examples.c.agent == agent, examples.c.state.in_(states))
    return list((await db.connection.execute(query)).scalars())


async def unshareable(db: Reader, agent: str) -> set[int]:
    query = select(examples.c.id).where(examples.c.agent == agent, ~examples.c.shareable)
    return set((await db.connection.execute(query)).scalars())


async def usable(db: Reader, agent: str, ids: Collection[int]) -> set[int]:
    """Those that were neither withdrawn nor erased."""
    wanted, found = list(ids), set()
    query = select(examples.c.id).where(examples.c.agent == agent, examples.c.state != "withdrawn")
    for start in range(0, len(wanted), _CHUNK):
        found |= {row["id"] for row in await db.rows(query.where(examples.c.id.in_(wanted[start : start + _CHUNK])))}
    return found


async def move(
    tx: Transaction,
    agent: str,
    spans: Spans,
    state: ExampleState,
    note: str | None = None,
    broke_case: str | None = None,
) -> None:
    """Nothing brings a withdrawn example back, and no change of version ends one's wait for a person."""
    fixed = ("withdrawn",) if state == "withdrawn" else ("withdrawn", "unconfirmed")
    statement = update(examples).where(examples.c.agent == agent, examples.c.state.not_in(fixed))
    for first, last in spans:
        await tx.run(
            statement.where(examples.c.id.between(first, last)).values(state=state, note=note, broke_case=broke_case)
        )


async def facts(db: Reader, agent: str, first: int, last: int) -> list[RowMapping]:
    """What decides which of two examples stands, and the start of the answer, which holds its choice."""
    columns = (examples.c[name] for name in ("id", "key", "decision", "decided_at"))
    query = select(*columns, func.substr(examples.c.answer, 1, 400).label("opening"))
    return await db.rows(query.where(examples.c.agent == agent, examples.c.id.between(first, last)))


async def with_vectors(db: Reader, agent: str, first: int, last: int) -> list[RowMapping]:
    same = and_(example_vectors.c.agent == examples.c.agent, example_vectors.c.id == examples.c.id)
    query = select(examples.c.id, examples.c.decision, examples.c.query, example_vectors.c.vector)
    query = query.select_from(examples.outerjoin(example_vectors, same)).order_by(examples.c.id)
    wanted = examples.c.agent == agent, examples.c.id.between(first, last), examples.c.state != "withdrawn"
    return await db.rows(query.where(*wanted))


async def last_embedded(db: Reader, agent: str) -> int:
    return int(await db.value(select(func.max(example_vectors.c.id)).where(example_vectors.c.agent == agent)) or 0)


async def keep_vectors(tx: Transaction, agent: str, vectors: dict[int, bytes]) -> None:
    """Another process may have stored some already, and some examples may have been erased."""
    await tx.run(delete(example_vectors).where(example_vectors.c.agent == agent, example_vectors.c.id.in_(vectors)))
    rows: list[dict[str, Any]] = [
        {"agent": agent, "id": id, "vector": vectors[id]} for id in await usable(tx, agent, vectors)
    ]
    if rows:
        await tx.connection.execute(insert(example_vectors), rows)


async def erase(tx: Transaction, agent: str, requests: Collection[str]) -> set[int]:
    statement = delete(examples).where(examples.c.agent == agent, examples.c.request.in_(requests))
    return {row["id"] for row in await tx.rows(statement.returning(examples.c.id))}

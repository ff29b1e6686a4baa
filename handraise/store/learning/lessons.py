"""Lessons' rows. A lesson never changes: an amended one is a new row."""

from collections.abc import Collection, Sequence

from sqlalchemy import delete, insert, select, update

from handraise.core.learning.example import Lesson
from handraise.core.learning.policy import Policy
from handraise.store.learning import examples
from handraise.store.tables.learning import lessons
from handraise.store.transaction import Reader, Transaction


async def add(tx: Transaction, agent: str, text: str, sources: Collection[int]) -> int:
    statement = insert(lessons).returning(lessons.c.id)
    return int(await tx.value(statement, agent=agent, text=text, examples=sorted(sources)))


async def some(db: Reader, agent: str, ids: Sequence[int]) -> list[Lesson]:
    """In the order of `ids`, less any that was erased."""
    if not ids:
        return []
    rows = {row["id"]: row for row in await db.rows(select(lessons).where(lessons.c.id.in_(ids)))}
    usable = await examples.usable(db, agent, {id for row in rows.values() for id in row["examples"]})
    found = [rows[id] for id in ids if id in rows]
    return [Lesson.model_validate({**row, "withdrawn": not usable.issuperset(row["examples"])}) for row in found]


async def only_in(db: Reader, policy: Policy, other: Policy) -> list[Lesson]:
    return await some(db, policy.agent, [id for id in policy.lessons if id not in other.lessons])


async def in_force(db: Reader, agent: str, ids: Sequence[int]) -> list[Lesson]:
    return [lesson for lesson in await some(db, agent, ids) if not lesson.withdrawn]


async def erase(tx: Transaction, agent: str, sources: set[int]) -> None:
    for row in await tx.rows(select(lessons.c.id, lessons.c.examples).where(lessons.c.agent == agent)):
        if sources.intersection(row["examples"]):
            await tx.run(delete(lessons).where(lessons.c.id == row["id"]))


async def follow_example(tx: Transaction, agent: str, old: int, new: int) -> None:
    """To its new number."""
    for row in await tx.rows(select(lessons.c.id, lessons.c.examples).where(lessons.c.agent == agent)):
        if old in row["examples"]:
            sources = sorted({*row["examples"], new} - {old})
            await tx.run(update(lessons).where(lessons.c.id == row["id"]).values(examples=sources))

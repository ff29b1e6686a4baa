"""Adding, withdrawing and restoring examples, and the cases that are kept beside them."""

import asyncio
import hashlib
from collections.abc import Collection
from datetime import datetime

from handraise.backend import Backend
from handraise.core.errors import Conflict, Invalid, NotFound
from handraise.core.example import CaseFromExample, Example, Imported, KeptCase, NewExample
from handraise.core.identity import Identity
from handraise.core.learning_settings import Case
from handraise.core.masking import mask_example
from handraise.core.options import choice_of
from handraise.core.text import excerpt
from handraise.desk import triggers
from handraise.store import cases, counters, examples, lessons
from handraise.store.transaction import Reader, Transaction, now

MAX_CASES = 1000


def require_option(place: str, answer: str, options: list[str]) -> None:
    if options and choice_of(answer, options) is None:
        raise Invalid(f"{place} must be, or begin with, one of: {', '.join(options)}.")


async def keep(
    backend: Backend, tx: Transaction, agent: str, request: str, example: NewExample, by: str, at: datetime
) -> Example:
    """Store a masked example under the agent's lock."""
    [id] = await examples.add(tx, agent, [example], decided_by=by, decided_at=at, request=request)
    tx.emit("example.added", agent=agent, request=request, actor=by, data={"example": id})
    await triggers.after_new_examples(backend, tx, agent)
    return await examples.get(tx, agent, id)


async def add_many(backend: Backend, agent: str, given: list[NewExample], who: Identity) -> Imported:
    """All of them or none. The same import twice adds nothing the second time."""
    async with backend.store.read() as db:
        spec = (await backend.policy(db, agent)).spec

    def masked() -> dict[int, NewExample]:
        for number, example in enumerate(given):
            if example.decision != "reject":
                require_option(f"examples.{number}.answer", example.answer, spec.options)
        return {examples.key_of(item.query): item for item in (mask_example(item, spec.public) for item in given)}

    latest = await asyncio.to_thread(masked)
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        standing = await examples.standing(tx, agent, latest)
        new = [item for key, item in latest.items() if not _is_same(item, standing.get(key))]
        if ids := await examples.add(tx, agent, new, decided_by=who.name, decided_at=now()):
            tx.emit("example.imported", agent=agent, actor=who.name, data={"first": ids[0], "last": ids[-1]})
            await triggers.after_new_examples(backend, tx, agent)
    return Imported(added=len(new), known=len(given) - len(new))


def _is_same(new: NewExample, known: Example | None) -> bool:
    return known is not None and all(
        getattr(known, key) == getattr(new, key) for key in ("decision", "answer", "reasoning")
    )


async def withdraw(backend: Backend, agent: str, id: int, who: Identity, reason: str) -> Example:
    """A case that was made from it goes too, or it would hold every later version to the withdrawn answer."""
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        if (await examples.get(tx, agent, id)).state != "withdrawn":
            await examples.move(tx, agent, [(id, id)], "withdrawn", f"{who.name} withdrew it. {reason}".strip())
            await counters.bump(tx, agent, "withdrawals")
            tx.emit("example.withdrawn", agent=agent, actor=who.name, data={"example": id, "reason": reason})
            for case in await cases.remove_made_from(tx, agent, id):
                data = {"case": str(case), "reason": f"Example {id} was withdrawn."}
                tx.emit("case.removed", agent=agent, actor=who.name, data=data)
        return await examples.get(tx, agent, id)


async def restore(backend: Backend, agent: str, id: int, who: Identity, reason: str) -> Example:
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        state = (await examples.get(tx, agent, id)).state
        if state != "set_aside":
            raise Conflict(f"Example {id} is {state}. Only one that was set aside can be restored.")
        await examples.move(tx, agent, [(id, id)], "new")
        await counters.change(tx, agent, tried=None)
        tx.emit("example.restored", agent=agent, actor=who.name, data={"example": id, "reason": reason})
        return await examples.get(tx, agent, id)


async def forget(tx: Transaction, agent: str, requests: Collection[str]) -> None:
    """Call before erasing requests: removes their examples and the lessons drawn from those, in every process."""
    await counters.lock(tx, agent)
    await counters.bump(tx, agent, "evidence")
    if erased := await examples.erase(tx, agent, requests):
        await lessons.erase(tx, agent, erased)
        await counters.bump(tx, agent, "withdrawals")


async def cases_of(backend: Backend, db: Reader, agent: str) -> list[KeptCase]:
    written = enumerate(backend.config.agent(agent).cases, 1)
    return [*(KeptCase(**vars(case), id=f"config-{n}") for n, case in written), *await cases.every(db, agent)]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


async def add_case(backend: Backend, agent: str, case: Case | tuple[int, CaseFromExample], who: Identity) -> KeptCase:
    """From its own text, or from an example's number."""
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        source = None
        if isinstance(case, tuple):
            source = await examples.get(tx, agent, case[0])
            case = _case_from(source, case[1])
        spec = (await backend.policy(tx, agent)).spec
        if case.expected is not None:
            require_option("`expected`", case.expected, spec.options)
        elif spec.drafter is None:
            raise Invalid(f"The agent {agent!r} only checks, so a case needs `expected`: a draft that must pass.")
        if await cases.count(tx, agent) >= MAX_CASES:
            raise Invalid(f"The agent {agent!r} has {MAX_CASES:,} cases, which is the limit. Remove one first.")
        kept = await cases.add(tx, agent, case, created_by=who.name, source=source)
        tx.emit("case.added", agent=agent, actor=who.name, data={"case": kept.id, "example": kept.example})
        return kept


def _case_from(example: Example, asked: CaseFromExample) -> Case:
    if example.state == "withdrawn":
        raise Conflict(f"Example {example.id} was withdrawn.")
    if example.decision == "reject" and asked.hint is None:
        raise Invalid(f"Example {example.id} is a rejection, so it holds no good answer. Give the case a `hint`.")
    expected = None if example.decision == "reject" else example.answer
    return Case(query=example.query, expected=expected, hint=asked.hint, must_pass=asked.must_pass)


async def remove_case(backend: Backend, agent: str, id: str, who: Identity) -> None:
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        if not any(case.id == id for case in await cases_of(backend, tx, agent)):
            raise NotFound(f"The agent {agent!r} has no case {excerpt(id)!r}.")
        if not id.isdecimal():
            raise Conflict(f"The case {id} is in the config, under agents.{agent}.cases. Remove it there.")
        await cases.remove(tx, agent, int(id))
        tx.emit("case.removed", agent=agent, actor=who.name, data={"case": id})

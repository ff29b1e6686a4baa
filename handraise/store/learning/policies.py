"""An agent's policy versions. Change them only while holding `counters.lock`."""

from datetime import datetime
from typing import Any

from sqlalchemy import RowMapping, bindparam, func, insert, select, update

from handraise.core.accounts.identity import SYSTEM
from handraise.core.errors import NotFound
from handraise.core.learning.policy import WAITING, Content, Policy, Spec, VersionStatus
from handraise.core.learning.spans import members, spans_of
from handraise.core.page import Page
from handraise.store.learning import counters, examples, spot_checks
from handraise.store.paging import page_by
from handraise.store.tables.learning import agents, policies
from handraise.store.transaction import Reader, Transaction, now, one_row

_ACTIVE = one_row(
    select(policies.c.version).where(policies.c.agent == bindparam("agent"), policies.c.status == "active")
)


class PolicyRow(Policy):
    status: VersionStatus
    created_at: datetime
    created_by: str
    reason: str
    base: int | None = None
    run: int | None = None
    cases: str | None = None


def _row(row: RowMapping) -> PolicyRow:
    return PolicyRow.model_validate({**row, **row["content"]})


async def active_version(db: Reader, agent: str) -> int:
    if (version := await db.value(_ACTIVE, agent=agent)) is None:
        raise NotFound(f"There is no agent {agent!r}.")
    return int(version)


async def configured(db: Reader, agent: str) -> Spec:
    """What the config in force says, with nothing that was learned."""
    return Spec.model_validate(await db.value(select(agents.c.spec).where(agents.c.name == agent)))


async def get(db: Reader, agent: str, version: int | None = None) -> PolicyRow:
    """A version, by default the active one."""
    which = policies.c.status == "active" if version is None else policies.c.version == version
    row = await db.row(select(policies).where(policies.c.agent == agent, which))
    if row is None:
        raise NotFound(f"The agent {agent!r} has no version {version}.")
    return _row(row)


async def with_status(db: Reader, agent: str, *statuses: VersionStatus) -> list[PolicyRow]:
    query = select(policies).where(policies.c.agent == agent, policies.c.status.in_(statuses))
    return [_row(row) for row in await db.rows(query.order_by(policies.c.version))]


async def waiting(db: Reader, agent: str) -> PolicyRow | None:
    """There is at most one candidate, and it was checked against the version that is active now."""
    return next(iter(await with_status(db, agent, *WAITING)), None)


async def history(db: Reader, agent: str, cursor: str | None, limit: int) -> Page[PolicyRow]:
    query = select(policies).where(policies.c.agent == agent)
    return await page_by(db, query, policies.c.version, _row, cursor, limit)


async def add(
    tx: Transaction,
    agent: str,
    content: Content,
    status: VersionStatus = "candidate",
    *,
    actor: str,
    reason: str,
    **more: Any,
) -> PolicyRow:
    """Add a version that is not active yet, in place of any that waits."""
    await _supersede(tx, agent, actor, "A newer version took its place.")
    version = (await tx.value(select(func.max(policies.c.version)).where(policies.c.agent == agent)) or 0) + 1
    values = {"agent": agent, "version": version, "status": status, "created_at": now(), "created_by": actor, **more}
    await tx.run(insert(policies), **values, reason=reason, content=content.content().model_dump())
    return await get(tx, agent, version)


async def propose(
    tx: Transaction, agent: str, content: Content, status: VersionStatus, *, actor: str, reason: str, **more: Any
) -> PolicyRow:
    """Add a version that people are to hear of."""
    policy = await add(tx, agent, content, status, actor=actor, reason=reason, **more)
    data = {"version": policy.version, "run": policy.run, "reason": reason}
    tx.emit("policy.proposed", agent=agent, actor=actor, data=data)
    return policy


async def change(tx: Transaction, policy: PolicyRow, **values: Any) -> PolicyRow:
    this = (policies.c.agent == policy.agent, policies.c.version == policy.version)
    await tx.run(update(policies).where(*this).values(values))
    return policy.model_copy(update=values)


async def drop(tx: Transaction, policy: PolicyRow, status: VersionStatus, actor: str, reason: str) -> PolicyRow:
    """End a candidate's wait, so that it can never go live."""
    await spot_checks.close_candidate(tx, policy.agent, policy.version)
    tx.emit(f"policy.{status}", agent=policy.agent, actor=actor, data={"version": policy.version, "reason": reason})
    return await change(tx, policy, status=status)


async def discard(tx: Transaction, policy: PolicyRow, actor: str, reason: str) -> PolicyRow:
    """Turn down a candidate, and set aside the examples that it would have added."""
    agent = policy.agent
    its_own = spans_of(members(policy.examples) - members((await get(tx, agent)).examples))
    await examples.move(tx, agent, its_own, "set_aside", f"{actor} discarded version {policy.version}.")
    await counters.bump(tx, agent, "activations")  # A run in progress holds the same examples.
    return await drop(tx, policy, "discarded", actor, reason)


async def _supersede(tx: Transaction, agent: str, actor: str, reason: str) -> None:
    if candidate := await waiting(tx, agent):
        await drop(tx, candidate, "superseded", actor, reason)


async def activate(
    tx: Transaction, policy: PolicyRow, actor: str, reason: str, *, like: int | None = None
) -> PolicyRow:
    """Make `policy` the active version. What only the old one has is set aside, so that no run brings it back.

    `like` is the version whose learning it holds, where that is an earlier one.
    """
    agent, like = policy.agent, like or policy.version
    old = next(iter(await with_status(tx, agent, "active")), None)
    goes_back = old is not None and like < old.version
    mine = update(policies).where(policies.c.agent == agent)
    if goes_back:
        undone = policies.c.version > like, policies.c.status.in_(("active", "retired"))
        await tx.run(mine.where(*undone).values(status="rolled_back"))
    await tx.run(mine.where(policies.c.status == "active").values(status="retired"))
    policy = await change(tx, policy, status="active")
    await _supersede(tx, agent, actor, f"It was not checked against version {policy.version}, which is active now.")

    had, has = members(old.examples if old else []), members(policy.examples)
    await examples.move(tx, agent, spans_of(has - had), "active")
    await examples.move(tx, agent, spans_of(had - has), "set_aside", f"{actor} went back to version {like}.")
    await counters.bump(tx, agent, "activations")
    data = {"version": policy.version, "previous": old and old.version, "rollback": goes_back, "reason": reason}
    tx.emit("policy.activated", agent=agent, actor=actor, data=data)
    return policy


async def load_config(tx: Transaction, agent: str, spec: Spec) -> None:
    """Make a new version if this config changes the active one. It keeps what was learned."""
    await tx.lock(f"policies:{agent}")
    if not await tx.insert_new(agents, name=agent, spec=spec.model_dump()):
        await counters.change(tx, agent, spec=spec.model_dump())
    active = next(iter(await with_status(tx, agent, "active")), None)
    if active is None:
        content, base, reason = Content(spec=spec), None, "The first config."
    else:
        content, base, reason = active.under(spec), active.version, "The config changed."
        if content.holds_the_same(active):
            return
    await activate(tx, await add(tx, agent, content, actor=SYSTEM, reason=reason, base=base), SYSTEM, reason)

"""An agent's policy versions."""

from sqlalchemy import RowMapping, bindparam, delete, func, insert, select, update

from handraise.core.errors import NotFound
from handraise.core.identity import SYSTEM
from handraise.core.policy import Content, Policy, Spec
from handraise.store.tables.learning import agents, policies
from handraise.store.transaction import Reader, Transaction, now

_ACTIVE = select(policies.c.version).where(policies.c.agent == bindparam("agent"), policies.c.status == "active")


def _version(row: RowMapping) -> Policy:
    return Policy.model_validate({**row, **row["content"]})


async def active_version(db: Reader, agent: str) -> int:
    return int(await db.value(_ACTIVE, agent=agent))


async def get(db: Reader, agent: str, version: int) -> Policy:
    row = await db.row(select(policies).where(policies.c.agent == agent, policies.c.version == version))
    if row is None:
        raise NotFound(f"The agent {agent!r} has no version {version}.")
    return _version(row)


async def load_config(tx: Transaction, agent: str, spec: Spec) -> None:
    """Make a new version if the config differs from the one last loaded. It keeps what was learned."""
    await tx.lock(f"policies:{agent}")
    last = await tx.value(select(agents.c.spec).where(agents.c.name == agent))
    if last is not None and Spec.model_validate(last).model_dump() == spec.model_dump():
        return
    await tx.run(delete(agents).where(agents.c.name == agent))
    await tx.run(insert(agents), name=agent, spec=spec.model_dump())
    if last is None:
        content, reason = Content(spec=spec), "The first config."
    else:
        active = await get(tx, agent, await active_version(tx, agent))
        content, reason = Content.model_validate(vars(active) | {"spec": spec}), "The config changed."
    version = (await tx.value(select(func.max(policies.c.version)).where(policies.c.agent == agent)) or 0) + 1
    await tx.run(
        update(policies).where(policies.c.agent == agent, policies.c.status == "active").values(status="retired")
    )
    await tx.run(
        insert(policies),
        agent=agent,
        version=version,
        status="active",
        created_at=now(),
        created_by=SYSTEM,
        reason=reason,
        content=content.model_dump(),
    )
    tx.emit("policy.activated", agent=agent, actor=SYSTEM, data={"version": version, "reason": reason})

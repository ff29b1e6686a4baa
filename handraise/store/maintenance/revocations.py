"""What was taken back after a backup, read from the database that it replaces and applied to its rows.

Nothing here gives anyone a right that the backup does not: what was granted since is undone like all else.
"""

from dataclasses import dataclass

from sqlalchemy import RowMapping, delete, false, insert, select, true, update

from handraise.core.accounts.identity import SYSTEM
from handraise.core.learning.policy import WAITING
from handraise.core.text import fold
from handraise.store import slack
from handraise.store.learning import policies as versions
from handraise.store.tables.accounts import tokens, users
from handraise.store.tables.actions import accepted_rules, grants
from handraise.store.tables.learning import cases, examples, policies, spot_checks
from handraise.store.tables.maintenance import spent_ids
from handraise.store.tables.requests import events
from handraise.store.tables.tasks import conversations
from handraise.store.transaction import Reader, Transaction

_TOLD = ("token.revoked", "user.changed", "rule.removed", "case.removed", "labels.removed", "conversation.ended")
"""These events stay in the log, which is all that a later restore has to go by."""


@dataclass(frozen=True)
class Revocations:
    events: list[RowMapping]
    tokens: list[RowMapping]
    users: list[RowMapping]
    grants: list[RowMapping]
    examples: list[RowMapping]
    policies: list[RowMapping]
    conversations: list[RowMapping]
    spot_checks: list[RowMapping]

    def said(self, type: str) -> list[RowMapping]:
        return [event for event in self.events if event["type"] == type]


async def read(replaced: Reader, last_event: int) -> Revocations:
    """`last_event` is the backup's."""

    since, rows = events.c.id > last_event, replaced.rows
    withdrawn = select(examples.c.id, examples.c.key, examples.c.decided_at, examples.c.note)
    standing = select(policies.c.agent, policies.c.version, policies.c.created_at, policies.c.status)
    changed = select(events.c.agent).where(since, events.c.type.in_(("policy.activated", "policy.discarded")))
    # Retention keeps a grant's request for as long as the grant is in force.
    revoked = select(grants.c.id).where(grants.c.revoked == true())
    ended = revoked.union(select(spent_ids.c.id).where(spent_ids.c.why == "retention"))
    return Revocations(
        events=await rows(select(events).where(since, events.c.type.in_(_TOLD)).order_by(events.c.id)),
        tokens=await rows(select(tokens)),
        users=await rows(select(users)),
        grants=await rows(ended),
        examples=await rows(withdrawn.where(examples.c.state == "withdrawn")),
        policies=await rows(standing.where(policies.c.agent.in_(changed))),
        conversations=await rows(select(conversations).where(conversations.c.ended_at.is_not(None))),
        spot_checks=await rows(select(spot_checks).where(spot_checks.c.decided_at.is_not(None))),
    )


async def write(tx: Transaction, known: Revocations) -> None:
    for step in (_tokens, _accounts, _slack_links, _grants_and_rules, _learning, _versions, _conversations):
        await step(tx, known)
    if known.events:
        await tx.connection.execute(insert(events), [dict(row) for row in known.events])


async def _tokens(tx: Transaction, known: Revocations) -> None:
    for token in known.tokens:
        if token["revoked_at"]:
            same = tokens.c.hash == token["hash"]
            if not await tx.run(update(tokens).where(same).values(revoked_at=token["revoked_at"])):
                # A later backup may hold it.
                await tx.run(insert(tokens), **{key: value for key, value in token.items() if key != "id"})


async def _accounts(tx: Transaction, known: Revocations) -> None:
    """Each keeps its newer password, and only the rights that it had both then and since."""
    changed = {fold(event["data"]["name"]) for event in known.said("user.changed")}
    later = {user["folded"]: user for user in known.users if user["folded"] in changed}
    for then in await tx.rows(select(users)):
        if (since := later.get(then["folded"])) is None:
            continue
        values = {"password_hash": since["password_hash"], "disabled_at": then["disabled_at"] or since["disabled_at"]}
        if since["role"] != "admin":
            groups = [group for group in since["groups"] if then["role"] == "admin" or group in then["groups"]]
            values |= {"role": since["role"], "groups": groups}
        await tx.run(update(users).where(users.c.id == then["id"]).values(values))


async def _slack_links(tx: Transaction, known: Revocations) -> None:
    for event in known.said("user.changed"):
        if "slack_user" in event["data"]:
            await slack.unlink(tx, event["data"]["name"])


async def _grants_and_rules(tx: Transaction, known: Revocations) -> None:
    in_force = {row["id"] for row in await tx.rows(select(grants.c.id).where(grants.c.revoked == false()))}
    for id in in_force.intersection(row["id"] for row in known.grants):
        await tx.run(update(grants).where(grants.c.id == id).values(revoked=True))
    rule = accepted_rules.c
    for event in known.said("rule.removed"):
        this = rule.agent == event["agent"], rule.tool == event["data"]["tool"], rule.accepted_at < event["at"]
        await tx.run(delete(accepted_rules).where(*this))


async def _learning(tx: Transaction, known: Revocations) -> None:
    agents = [row["agent"] for row in await tx.rows(select(policies.c.agent).distinct())]
    for row in known.examples:  # Not by its agent's name, which may have changed.
        same = (examples.c[key] == row[key] for key in ("id", "key", "decided_at"))
        found = update(examples).where(examples.c.agent.in_(agents), *same)
        await tx.run(found.values(state="withdrawn", note=row["note"], broke_case=None))
    for event in known.said("case.removed"):
        await tx.run(delete(cases).where(cases.c.agent == event["agent"], cases.c.id == int(event["data"]["case"])))
    check = spot_checks.c
    for row in known.spot_checks:
        verdict = {key: value for key, value in row.items() if key not in ("id", "agent")}
        still_open = check.id == row["id"], check.request == row["request"], check.decided_at.is_(None)
        await tx.run(update(spot_checks).where(*still_open).values(verdict))


async def _versions(tx: Transaction, known: Revocations) -> None:
    """A candidate that was turned down stays so, and a version that was rolled back does not serve again."""
    fate = {(row["agent"], row["version"], row["created_at"]): row["status"] for row in known.policies}
    for agent in sorted({agent for agent, _, _ in fate}):
        served = []
        for policy in await versions.with_status(tx, agent, "active", "retired", *WAITING):
            status = fate.get((agent, policy.version, policy.created_at))
            if policy.status not in WAITING:
                served.append((policy, status == "rolled_back"))
            elif status in ("discarded", "rolled_back"):
                await versions.discard(tx, policy, SYSTEM, "It was turned down after the backup.")
        good = [policy for policy, is_undone in served if not is_undone]
        if good and any(is_undone and policy.status == "active" for policy, is_undone in served):
            await versions.activate(tx, good[-1], SYSTEM, "The later versions were rolled back after the backup.")
            await versions.load_config(tx, agent, await versions.configured(tx, agent))  # Only learning is undone.


async def _conversations(tx: Transaction, known: Revocations) -> None:
    ended = {event["data"]["conversation"] for event in known.said("conversation.ended")}
    for row in known.conversations:
        if row["id"] in ended:
            same = conversations.c.id == row["id"], conversations.c.caller == row["caller"]
            await tx.run(update(conversations).where(*same).values(ended_at=row["ended_at"], idle=None))


async def brought_back(db: Reader, known: Revocations | None) -> list[str]:
    """The credentials that work, less those of which the replaced database has had its say."""
    hashes = {token["hash"] for token in known.tokens} if known else set()
    names = {user["folded"] for user in known.users} if known else set()
    live = await db.rows(select(tokens).where(tokens.c.revoked_at.is_(None)).order_by(tokens.c.id))
    enabled = await db.rows(select(users).where(users.c.disabled_at.is_(None)).order_by(users.c.folded))
    return [
        *(f"token {row['id']}: {row['name']} ({row['role']})" for row in live if row["hash"] not in hashes),
        *(f"account: {row['name']} ({row['role']})" for row in enabled if row["folded"] not in names),
    ]

"""Counting people's decisions by tool, and the rules that were accepted from them."""

from collections import defaultdict
from datetime import timedelta

from sqlalchemy import RowMapping, bindparam, delete, exists, func, select

from handraise.core.accounts.identity import Identity
from handraise.core.actions.assessment import Seen
from handraise.core.actions.grants import RECENT_DAYS, AcceptedRule, Suggestion, Tally, suggest
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.paging import equal_if_given
from handraise.store.tables.actions import accepted_rules, actions
from handraise.store.tables.requests import requests, reviews
from handraise.store.transaction import Reader, Transaction, now, one_row

_RULE_FOR = one_row(select(accepted_rules).filter_by(agent=bindparam("agent"), tool=bindparam("tool")))


async def suggestions(db: Reader, who: Identity, agent: str | None = None) -> list[Suggestion]:
    """Best supported first."""
    sort = (requests.c.agent, actions.c.tool, reviews.c.decision, actions.c.seen)
    settled = exists().where(accepted_rules.c.agent == requests.c.agent, accepted_rules.c.tool == actions.c.tool)
    query = (
        select(*sort, func.count().label("count"))
        .select_from(actions.join(requests).join(reviews))
        .where(actions.c.decided_at > now() - timedelta(days=RECENT_DAYS), reviewed_by(who), ~settled)
        .where(equal_if_given(requests.c.agent, agent))
    )
    tallies = defaultdict[tuple[str, str], list[Tally]](list)
    for row in await db.rows(query.group_by(*sort).order_by(*sort)):
        seen = Seen.model_validate_json(row["seen"]) if row["seen"] else None
        tallies[row["agent"], row["tool"]].append(Tally(decision=row["decision"], seen=seen, count=row["count"]))
    found = filter(None, (suggest(*key, counted) for key, counted in tallies.items()))
    return sorted(found, key=lambda suggestion: -suggestion.decisions)


def _rule(row: RowMapping) -> AcceptedRule:
    return AcceptedRule.model_validate({**row["suggestion"], **row})


async def accept(tx: Transaction, suggestion: Suggestion, by: str) -> bool:
    """False if the tool has an accepted rule already."""
    key = {"agent": suggestion.agent, "tool": suggestion.tool}
    return await tx.insert_new(
        accepted_rules, **key, accepted_by=by, accepted_at=now(), suggestion=suggestion.model_dump()
    )


async def rule_for(db: Reader, agent: str, tool: str) -> AcceptedRule | None:
    row = await db.row(_RULE_FOR, agent=agent, tool=tool)
    return None if row is None else _rule(row)


async def accepted(db: Reader) -> list[AcceptedRule]:
    return [_rule(row) for row in await db.rows(select(accepted_rules).order_by(accepted_rules.c.id))]


async def remove(tx: Transaction, id: int) -> AcceptedRule | None:
    row = await tx.row(delete(accepted_rules).where(accepted_rules.c.id == id).returning(accepted_rules))
    return None if row is None else _rule(row)

"""The pool of spot checks, and its reruns. Change them only while holding `counters.lock`."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, RowMapping, and_, case, delete, false, func, insert, or_, select, true, update

from handraise.core.accounts.identity import Identity
from handraise.core.drafting.fitted_gate import Inputs
from handraise.core.errors import NotFound
from handraise.core.fields import Record
from handraise.core.kinds import DRAFTED
from handraise.core.learning.spot_check import CheckState, SpotCheck
from handraise.core.page import Page
from handraise.store.accounts.visibility import reviewed_by
from handraise.store.learning import counters
from handraise.store.paging import equal_if_given, page_by
from handraise.store.tables.learning import reruns, spot_checks
from handraise.store.tables.requests import requests, reviews
from handraise.store.transaction import Reader, Transaction, now


class Rerun(NamedTuple):
    score: float | None
    """None where no threshold would release the draft."""
    choice: str | None
    inputs: Inputs | None = None


_RERUNS_KEPT = 20

_c = spot_checks.c
_RELEASED = requests.c.outcome == "released"
_DRAFT = func.coalesce(_c.draft, case((_RELEASED, requests.c.answer), else_=reviews.c.draft))
_SCORE = func.coalesce(_c.score, requests.c.score)
_JOINED = spot_checks.join(requests).outerjoin(reviews, reviews.c.id == _c.request)
# While a request is held, its review is the check. One that ends undecided is checked afterwards, like a released one.
_OPEN = and_(_c.decided_at.is_(None), _SCORE.is_not(None), or_(_c.of_candidate, requests.c.status == "done"))
HIDES_SCORE = select(_c.id).where(_c.request == requests.c.id, ~_c.of_candidate, _OPEN).correlate(requests).exists()
"""A condition on requests: its own draft waits for a check, which the judge's opinion must not sway."""
_WHOLE = select(
    spot_checks,
    _DRAFT.label("its_draft"),
    _SCORE.label("its_score"),
    *(requests.c[name] for name in ("query", "kind", "outcome")),
    reviews.c.verdict,
).select_from(_JOINED)


class SpotCheckRow(Record):
    id: int
    agent: str
    request: str
    version: int
    behaviour: str
    of_candidate: bool
    drawn_at: datetime
    kind: str
    query: str
    draft: str | None
    score: float | None
    sensitive: list[str]
    wrong: bool | None
    decision: Any
    decided_by: str | None
    decided_at: datetime | None
    answer: str | None
    reasoning: str | None
    teaches: dict[str, Any] | None
    inputs: Inputs | None

    def shown(self) -> SpotCheck:
        decided = self.decided_at is not None
        view = {"state": "decided" if decided else "open", "score": self.score if decided else None}
        return SpotCheck.model_validate(vars(self) | view | {"policy_version": self.version})


def _row(row: RowMapping) -> SpotCheckRow:
    sensitive = row["sensitive"]
    if sensitive is None:
        sensitive = [] if row["outcome"] == "released" else (row["verdict"] or {}).get("sensitive", [])
    return SpotCheckRow.model_validate(
        {**row, "draft": row["its_draft"], "score": row["its_score"], "sensitive": sensitive}
    )


def _pool(agent: str) -> ColumnElement[bool]:
    return and_(_c.agent == agent, _c.of_candidate == false())


def _for_proof(since: datetime | None) -> ColumnElement[bool]:
    return and_(_c.at_release == false(), true() if since is None else _c.drawn_at > since)


def _in_state(state: CheckState) -> ColumnElement[bool]:
    return _OPEN if state == "open" else _c.decided_at.is_not(None)


async def add(
    tx: Transaction,
    agent: str,
    request: str,
    version: int,
    behaviour: str,
    *,
    at_release: bool = False,
    **candidates: Any,
) -> None:
    """With `candidates`, the draft, score, topics and inputs of a candidate. Without, the request itself is drawn."""
    own = {"agent": agent, "request": request, "version": version, "behaviour": behaviour, "drawn_at": now()}
    await tx.insert_new(spot_checks, **own, at_release=at_release, of_candidate=bool(candidates), **candidates)


async def change(tx: Transaction, check: SpotCheckRow, **values: Any) -> None:
    await tx.run(update(spot_checks).where(_c.id == check.id).values(values))
    await counters.bump(tx, check.agent, "evidence")


async def remove(tx: Transaction, agent: str, of_requests: Collection[str]) -> None:
    await tx.run(delete(spot_checks).where(_c.agent == agent, _c.request.in_(of_requests)))
    await counters.bump(tx, agent, "evidence")


async def close_candidate(tx: Transaction, agent: str, version: int) -> None:
    """Nobody need check the drafts of a version that will never serve."""
    its = _c.agent == agent, _c.version == version, _c.of_candidate == true(), _c.decided_at.is_(None)
    await tx.run(delete(spot_checks).where(*its))


async def hand_over(tx: Transaction, agent: str, behaviour: str, version: int) -> None:
    """Give the open checks of a candidate's drafts to another version."""
    its = _c.agent == agent, _c.behaviour == behaviour, _c.of_candidate == true(), _c.decided_at.is_(None)
    await tx.run(update(spot_checks).where(*its).values(version=version))


async def get(db: Reader, id: int, who: Identity) -> SpotCheckRow:
    row = await db.row(_WHOLE.where(_c.id == id, reviewed_by(who), or_(_OPEN, _in_state("decided"))))
    if row is None:
        raise NotFound(f"There is no spot check {id}.")
    return _row(row)


async def of_request(db: Reader, request: str) -> SpotCheckRow | None:
    row = await db.row(_WHOLE.where(_c.request == request, _c.of_candidate == false()))
    return None if row is None else _row(row)


async def listed(
    db: Reader, who: Identity, *, agent: str | None, state: CheckState, cursor: str | None, limit: int
) -> Page[SpotCheckRow]:
    query = _WHOLE.where(_in_state(state), reviewed_by(who), equal_if_given(_c.agent, agent))
    return await page_by(db, query, _c.id, _row, cursor, limit, oldest_first=True)


async def count(
    db: Reader,
    agent: str,
    *,
    behaviour: str | None = None,
    state: CheckState | None = None,
    of_candidate: bool | None = None,
) -> int:
    query = select(func.count()).select_from(_JOINED if state == "open" else spot_checks).where(_c.agent == agent)
    query = query.where(equal_if_given(_c.behaviour, behaviour), equal_if_given(_c.of_candidate, of_candidate))
    return int(await db.value(query if state is None else query.where(_in_state(state))))


async def count_drawn(db: Reader, agent: str, behaviour: str | None, since: datetime | None) -> int:
    """The checks that a proof can use, decided or not: the pool's, or those of one behaviour."""
    which = _pool(agent) if behaviour is None else and_(_c.agent == agent, _c.behaviour == behaviour)
    return int(await db.value(select(func.count()).where(which, _for_proof(since))))


async def drawn_at(db: Reader, agent: str, *, newest: int) -> datetime | None:
    """When the oldest of this many newest checks was drawn, if there are as many."""
    query = select(_c.drawn_at).where(_pool(agent), _for_proof(None)).order_by(_c.id.desc())
    found: datetime | None = await db.value(query.offset(newest - 1).limit(1))
    return found


async def count_open(db: Reader, who: Identity) -> int:
    return int(await db.value(select(func.count()).select_from(_JOINED).where(_OPEN, reviewed_by(who))))


async def pool(db: Reader, agent: str) -> list[RowMapping]:
    """The `id`, `request` and `behaviour` of every drawn request, oldest first."""
    return await db.rows(select(_c.id, _c.request, _c.behaviour).where(_pool(agent)).order_by(_c.id))


async def drafted(db: Reader, agent: str) -> list[RowMapping]:
    """As `pool`, with `kind`, for the requests that have a judged draft."""
    query = select(_c.id, _c.request, _c.behaviour, requests.c.kind).join(requests)
    return await db.rows(query.where(_pool(agent), _for_proof(None), _SCORE.is_not(None)).order_by(_c.id))


async def requests_checked_under(db: Reader, agent: str, behaviour: str) -> set[str]:
    query = select(_c.request).where(_c.agent == agent, _c.behaviour == behaviour)
    return {row["request"] for row in await db.rows(query)}


async def results(db: Reader, agent: str, behaviour: str, since: datetime | None) -> list[RowMapping]:
    """The decided checks of the pool, and those of this behaviour's drafts as a candidate, oldest first."""
    names = ("id", "behaviour", "score", "sensitive", "choice", "wrong", "right_choice", "inputs")
    relevant = or_(_c.of_candidate == false(), _c.behaviour == behaviour)
    query = select(*(_c[name] for name in names)).where(_c.agent == agent, _in_state("decided"), relevant)
    return await db.rows(query.where(_for_proof(since)).order_by(_c.id))


async def results_of_releases(db: Reader, agent: str, behaviour: str) -> list[tuple[float, bool]]:
    """(score, wrong) of the decided checks that were drawn among released answers only."""
    its = _c.agent == agent, _c.behaviour == behaviour, _c.at_release == true(), _in_state("decided")
    return [(row["score"], row["wrong"]) for row in await db.rows(select(_c.score, _c.wrong).where(*its))]


async def lacking_inputs(db: Reader, agent: str) -> list[str]:
    """The requests whose checks were decided before inputs were kept."""
    query = select(_c.request).where(_pool(agent), _in_state("decided"), _c.inputs.is_(None))
    return [row["request"] for row in await db.rows(query)]


async def reruns_of(db: Reader, agent: str, behaviour: str) -> dict[int, Rerun]:
    found = await db.value(select(reruns.c.results).where(reruns.c.agent == agent, reruns.c.behaviour == behaviour))
    return {int(id): Rerun(*rerun) for id, rerun in (found or {}).items()}


async def keep_reruns(tx: Transaction, agent: str, behaviour: str, new: dict[int, Rerun], *, spare: str) -> None:
    """Only the latest behaviours' reruns are kept, and those of `spare`. Any other can be run again."""
    in_pool = {row["id"] for row in await pool(tx, agent)}
    kept = {
        str(id): list(rerun) for id, rerun in (new | await reruns_of(tx, agent, behaviour)).items() if id in in_pool
    }
    mine = reruns.c.agent == agent
    latest = select(reruns.c.behaviour).where(mine).order_by(reruns.c.at.desc()).limit(_RERUNS_KEPT)
    stale = and_(reruns.c.behaviour.not_in(latest), reruns.c.behaviour != spare)
    await tx.run(delete(reruns).where(mine, or_(reruns.c.behaviour == behaviour, stale)))
    await tx.run(insert(reruns), agent=agent, behaviour=behaviour, at=now(), results=kept)
    await counters.bump(tx, agent, "evidence")


async def latest_decisions(db: Reader, agent: str, limit: int, *, with_pool: bool) -> list[RowMapping]:
    """Decided reviews and checks of released drafts: the start of `query`, `score`, `verdict`, `decision` and `at`."""
    opening = func.substr(requests.c.query, 1, 2000).label("query")
    answers = requests.c.agent == agent, requests.c.kind.in_(DRAFTED), requests.c.trial == false()
    # A scalar subquery, which no planner turns into a join that reads and sorts every decided review.
    state = select(reviews.c.state).where(reviews.c.id == requests.c.id).scalar_subquery()
    chosen = select(requests.c.seq).where(*answers, requests.c.held, requests.c.score.is_not(None), state == "decided")
    if not with_pool:
        chosen = chosen.where(requests.c.id.not_in(select(_c.request).where(_pool(agent))))
    held = (
        select(opening, requests.c.score, reviews.c.verdict, reviews.c.decision, reviews.c.settled_at.label("at"))
        .join(reviews)
        .where(requests.c.seq.in_(chosen.order_by(requests.c.seq.desc()).limit(limit).correlate(None)))
    )
    released = (
        select(opening, _c.score, _c.decision, _c.decided_at.label("at"))
        .join(spot_checks)
        .where(_pool(agent), _RELEASED, _in_state("decided"))
    )
    found = await db.rows(held)
    found += await db.rows(released) if with_pool else []
    return sorted(found, key=lambda row: row["at"])

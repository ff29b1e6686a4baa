"""What reviewers need beyond one review: search, timelines, counts, charts, bulk actions and trials."""

from datetime import datetime, timedelta
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from fastapi.responses import StreamingResponse

from handraise.answers import lifecycle as answers
from handraise.api.auth import Reviewer
from handraise.api.dependencies import Limit, TheBackend
from handraise.api.export import requests_csv
from handraise.api.files import download
from handraise.core.accounts.identity import TRIAL
from handraise.core.errors import Invalid
from handraise.core.insights import (
    Activity,
    Bulk,
    BulkResult,
    Entry,
    ErrorRates,
    QueueCounts,
    Search,
    Time,
    Timeline,
    Trial,
    Waits,
)
from handraise.core.kinds import AnyRequest
from handraise.core.page import Page
from handraise.decisions import bulk
from handraise.runtime.whole_reviews import completed
from handraise.store import charts, events, requests, reviews, search, steps
from handraise.store.accounts import visibility
from handraise.store.learning import spot_checks
from handraise.store.transaction import now

router = APIRouter(tags=["insights"])

MAX_PERIODS = 200
_STEPS = {"1h": timedelta(hours=1), "6h": timedelta(hours=6), "1d": timedelta(days=1), "7d": timedelta(days=7)}


class PagedSearch(Search):
    cursor: str | None = None
    limit: Limit = 50


async def _edges(
    since: Annotated[Time | None, Query(description="The first period's start. Default: 30 days ago.")] = None,
    step: Annotated[Literal["1h", "6h", "1d", "7d"], Query(description="The length of a period.")] = "1d",
) -> list[datetime]:
    end = now()
    start = since or end.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=29)
    count = (end - start) // _STEPS[step] + 1
    if count < 1:
        raise Invalid("since: must not lie in the future.")
    if count > MAX_PERIODS:
        raise Invalid(
            f"That is {count:,} periods, and the limit is {MAX_PERIODS}. Use a later `since` or longer `step`."
        )
    return [start + _STEPS[step] * n for n in range(count + 1)]


Edges = Annotated[list[datetime], Depends(_edges)]


@router.get("/requests")
async def list_requests(who: Reviewer, backend: TheBackend, wanted: Annotated[PagedSearch, Query()]) -> Page[Entry]:
    """Search and filter all requests, newest first."""
    async with backend.store.read() as db:
        return await search.entries(db, who, wanted, wanted.cursor, wanted.limit)


@router.get("/requests.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}})
async def export_requests(who: Reviewer, backend: TheBackend, wanted: Annotated[Search, Query()]) -> StreamingResponse:
    """Every request that matches. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    headers = download("requests.csv")
    return StreamingResponse(requests_csv(backend.store, who, wanted), media_type="text/csv", headers=headers)


@router.get("/requests/{id}/timeline")
async def timeline(id: str, who: Reviewer, backend: TheBackend) -> Timeline:
    """Every draft, verdict and event of a request. While it waits for a spot check, the verdicts are left out."""
    async with backend.store.read() as db:
        entry = await search.entry(db, who, id)
        request = await requests.get(db, id)
        has_review = await reviews.find(db, id) is not None
        check = await spot_checks.of_request(db, id)
        found = Timeline(
            entry=entry,
            request=request.shown(),
            body=request.body,
            steps=await steps.of_request(db, id),
            events=(await events.after(db, who, 0, request=id, limit=10_000))[0],
            review=await completed(backend, db, await reviews.show(db, id, who)) if has_review else None,
            spot_check=check.shown() if check and (check.decided_at or entry.score_hidden) else None,
            temporal_url=backend.engine.link(id) if request.detail.has_workflow else None,
        )
    return found.without_verdicts() if entry.score_hidden else found


@router.get("/insights/queue")
async def count_queue(who: Reviewer, backend: TheBackend) -> QueueCounts:
    """How many reviews are open, for each agent, kind and cause, and how many spot checks."""
    async with backend.store.read() as db:
        return QueueCounts(items=await reviews.count_open(db, who), spot_checks=await spot_checks.count_open(db, who))


@router.get("/insights/activity")
async def activity(who: Reviewer, backend: TheBackend, edges: Edges, agent: str | None = None) -> Activity:
    """Outcomes, tokens and cost by period, and the versions that went live. Trials and tasks are left out."""
    agents = [name for name in visibility.agents_reviewed_by(who, backend.config.agents) if agent in (None, name)]
    async with backend.store.read() as db:
        return Activity(
            periods=await charts.volumes(db, who, agent, edges, learning_of=agents),
            versions=await charts.activations(db, agents, edges[0]),
        )


@router.get("/insights/waits")
async def waits(who: Reviewer, backend: TheBackend, edges: Edges, agent: str | None = None) -> Waits:
    """Seconds from arrival to a person's decision, in all and by period. Trials and tasks are left out."""
    async with backend.store.read() as db:
        return await charts.waits(db, who, agent, edges)


@router.get("/insights/errors")
async def errors(who: Reviewer, backend: TheBackend, edges: Edges, agent: str | None = None) -> ErrorRates:
    """How many of the released answers in the pool of spot checks were wrong, in all and by period."""
    async with backend.store.read() as db:
        return await charts.error_rates(db, who, agent, edges)


@router.post("/reviews/bulk")
async def act_in_bulk(wanted: Bulk, who: Reviewer, backend: TheBackend) -> BulkResult:
    """Retry or reject up to 100 reviews that a failed model or judge caused. A rejection here teaches nothing."""
    return await bulk.apply(backend, who, wanted)


@router.post("/agents/{agent}/trials")
async def start_trial(agent: str, trial: Trial, who: Reviewer, backend: TheBackend) -> AnyRequest:
    """Ask an agent as the caller `trial`. It is a real request, which counts in no chart."""
    visibility.require_agent(who, backend.config.agents, agent)
    return (await answers.submit(backend, agent, trial.question(who.name), TRIAL)).shown()

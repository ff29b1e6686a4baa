"""Evaluations. Their rows hold customers' text, so only admins reach them."""

import hmac
from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import Response, StreamingResponse
from starlette.datastructures import UploadFile

from handraise.api.auth import Admin, Caller
from handraise.api.dependencies import Limit, TheBackend, Wait
from handraise.api.export import csv_lines
from handraise.api.files import download, name_of, takes_files
from handraise.api.routes.learning.parameters import Serial
from handraise.core.errors import Conflict, Invalid
from handraise.core.evaluation.report import Evaluation, EvaluationOptions
from handraise.core.evaluation.row import EvaluatedRow, result_columns
from handraise.core.fields import MAX_BODY
from handraise.core.learning.labels import Adopted
from handraise.core.page import Page
from handraise.core.table import cell_text
from handraise.evaluation import lifecycle, reports
from handraise.evaluation.page import page_of
from handraise.evaluation.set_ups import CandidateConfig
from handraise.learning import adopted
from handraise.maintenance import erased_bytes
from handraise.store import evaluation as evaluations
from handraise.store.evaluation import EvaluationRow
from handraise.store.learning import labels

router = APIRouter(tags=["evaluation"], prefix="/agents/{agent}")


async def _agent(agent: str, _: Admin) -> str:
    return agent


Agent = Annotated[str, Depends(_agent)]


async def _finished(agent: Agent, id: Serial, backend: TheBackend) -> EvaluationRow:
    async with backend.store.read() as db:
        evaluation = await evaluations.get(db, id, agent)
    if evaluation.report is None:
        raise Conflict(f"Evaluation {id} has no report: its state is {evaluation.state}.")
    return evaluation


Finished = Annotated[EvaluationRow, Depends(_finished)]


@router.post("/evaluations", status_code=202, openapi_extra=takes_files("file", "config"))
async def start_evaluation(
    who: Admin, agent: Agent, request: Request, backend: TheBackend, options: Annotated[EvaluationOptions, Query()]
) -> Evaluation:
    """Evaluate the agent on the table in the form's `file`. Its `config` is a candidate to compare with."""
    async with request.form(max_files=2, max_fields=0) as form:
        file, config = form.get("file"), form.get("config")
        if not isinstance(file, UploadFile) or not set(form) <= {"file", "config"}:
            raise Invalid("Send a multipart form with the table as `file`, as in `curl -F file=@past.csv`.")
        candidate = None
        if isinstance(config, UploadFile):
            if (config.size or 0) > MAX_BODY:
                raise Invalid(f"config: it is larger than {MAX_BODY:,} bytes.")
            own, sent = backend.settings.folder.person_token, request.headers.get("authorization", "")
            is_local = own is not None and hmac.compare_digest(sent.encode(), f"Bearer {own}".encode())
            candidate = CandidateConfig(name_of(config), await config.read(), is_local)
        started = await lifecycle.start(backend, agent, who, name_of(file), await file.read(), options, candidate)
    return started.shown()


@router.get("/evaluations")
async def list_evaluations(
    agent: Agent, backend: TheBackend, cursor: str | None = None, limit: Limit = 20
) -> Page[Evaluation]:
    """Newest first, without their reports."""
    async with backend.store.read() as db:
        return await evaluations.listed(db, agent, cursor, limit)


@router.get("/evaluations/{id}")
async def get_evaluation(agent: Agent, id: Serial, backend: TheBackend, wait: Wait = 0) -> Evaluation:
    """Its progress, and its report as soon as it is done."""
    return (await lifecycle.waited_for(backend, agent, id, wait)).shown()


@router.post("/evaluations/{id}/stop")
async def stop_evaluation(who: Admin, agent: Agent, id: Serial, backend: TheBackend, wait: Wait = 0) -> Evaluation:
    """Begin no further call. `wait` waits for those under way, which are kept."""
    return (await lifecycle.stop(backend, agent, id, who, wait)).shown()


@router.delete("/evaluations/{id}", status_code=204)
async def remove_evaluation(who: Admin, agent: Agent, id: Serial, backend: TheBackend) -> None:
    """Erase its rows, results and report. What was adopted from it holds no text, and stays."""
    await lifecycle.stop(backend, agent, id, who, wait=10)
    async with backend.store.write() as tx:
        await evaluations.remove(tx, id)
        await erased_bytes.expect(tx)
    await erased_bytes.clear(backend)


@router.get("/evaluations/{id}/rows")
async def list_evaluated_rows(
    evaluation: Finished, backend: TheBackend, cursor: str | None = None, limit: Limit = 100
) -> Page[EvaluatedRow]:
    """Each row with its results, in the file's order."""
    async with backend.store.read() as db:
        return await evaluations.rows(db, evaluation.id, cursor, limit)


@router.get("/evaluations/{id}/results", response_class=StreamingResponse)
async def download_results(evaluation: Finished, backend: TheBackend) -> StreamingResponse:
    """The rows beside their results, as a CSV file."""

    async def lines() -> AsyncIterator[str]:
        names = result_columns(evaluation.columns, len(evaluation.set_ups))
        yield "\ufeff" + csv_lines([names])
        async for rows in reports.pages_of(backend.store, evaluation.id):
            flat = (row.flat(evaluation.columns) for row in rows)
            yield csv_lines([cell_text(row.get(name)) for name in names] for row in flat)

    return StreamingResponse(lines(), media_type="text/csv", headers=download(f"evaluation-{evaluation.id}.csv"))


@router.get("/evaluations/{id}/page", response_class=Response)
async def download_page(evaluation: Finished) -> Response:
    """The report as one HTML file that needs no other."""
    assert evaluation.report is not None
    headers = download(f"evaluation-{evaluation.id}.html")
    return Response(page_of(evaluation.report), media_type="text/html", headers=headers)


@router.get("/set-up")
async def get_set_up(who: Caller, agent: str, backend: TheBackend) -> dict[str, str]:
    """A `digest` that changes with the agent's version, its threshold, and the code of its Python model or scorer."""
    return {"digest": await lifecycle.set_up_digest(backend, agent)}


@router.get("/adopted")
async def count_adopted(agent: Agent, backend: TheBackend) -> Adopted:
    """How many adopted rows teach the gate, and how many are in the pool."""
    async with backend.store.read() as db:
        return await labels.count_adopted(db, agent)


@router.delete("/adopted")
async def remove_adopted(who: Admin, agent: Agent, backend: TheBackend) -> dict[str, int]:
    """Take back every adopted row, with what it proved and taught."""
    return {"removed": await adopted.remove(backend, agent, actor=who.name)}

"""Whether requests can be served."""

from datetime import timedelta

from fastapi import APIRouter
from temporalio.api.workflowservice.v1 import GetSystemInfoRequest
from temporalio.service import RPCError

from handraise.api.needs import TheBackend
from handraise.core.errors import Unavailable
from handraise.store import events

router = APIRouter(tags=["service"])


@router.get("/healthz")
async def health(backend: TheBackend) -> dict[str, str]:
    """200 when the database and Temporal answer, else 503."""
    async with backend.store.read() as db:
        await events.last_id(db)
    try:
        # The call that connecting makes, so that any credentials which can connect may make it.
        service = backend.engine.client.workflow_service
        await service.get_system_info(GetSystemInfoRequest(), timeout=timedelta(seconds=3))
    except RPCError as error:
        raise Unavailable(f"Temporal does not answer: {error}") from None
    return {"status": "ok"}

"""Whether requests can be served."""

from datetime import timedelta

from fastapi import APIRouter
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
        await backend.engine.client.service_client.check_health(timeout=timedelta(seconds=3))
    except RPCError as error:
        raise Unavailable(f"Temporal does not answer: {error}") from None
    return {"status": "ok"}

"""Waiting for a request to move, without polling."""

from collections.abc import Callable

from handraise.core.accounts.identity import Identity
from handraise.core.request import AnswerDetail
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.requests import RequestRow


def needs_caller(request: RequestRow) -> bool:
    """It is done, or cannot go on without its caller's redraft."""
    return request.status == "done" or (
        isinstance(request.detail, AnswerDetail) and request.detail.revision is not None
    )


async def wait_for(
    backend: Backend, id: str, who: Identity, seconds: float, until: Callable[[RequestRow], bool] = needs_caller
) -> RequestRow:
    """The request as soon as `until` holds, or as it is when the time is up or the server stops."""
    return await backend.store.feed.wait_until(lambda db: requests.get(db, id, who), until, seconds, id)

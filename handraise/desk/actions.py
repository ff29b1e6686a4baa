"""Accepting and deciding actions."""

from handraise.backend import Backend
from handraise.core.identity import Identity
from handraise.core.review import Decision
from handraise.store.requests import RequestRow
from handraise.store.reviews import ReviewRow
from handraise.store.transaction import Transaction


async def decide(
    backend: Backend, tx: Transaction, request: RequestRow, review: ReviewRow, who: Identity, decision: Decision
) -> None:
    raise NotImplementedError


async def abandon(tx: Transaction, request: RequestRow) -> RequestRow:
    """Settle what is left of a locked request that is done, now that its workflow is gone."""
    return request

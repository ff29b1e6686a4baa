"""A line in the log for each event, at the debug level."""

import logging

from handraise.store.database import Store
from handraise.store.transaction import Transaction

log = logging.getLogger(__name__)


def log_events(store: Store) -> None:
    """At any other level it adds nothing to a transaction."""
    if log.isEnabledFor(logging.DEBUG):
        store.before_commit.append(_once_committed)


async def _once_committed(tx: Transaction) -> None:
    async def write() -> None:
        for event in tx.events:
            fields = {"event": event["type"], "request": event["request"], "agent": event["agent"]}
            words = event["type"], event["request"] or event["agent"], event["data"].get("outcome")
            log.debug("%s", " ".join(filter(None, words)), extra=fields)

    tx.afterwards.append(write)

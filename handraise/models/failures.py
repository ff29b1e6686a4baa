"""Turning whatever went wrong into a `ModelFailure` that is short, holds no key, and knows whether to retry."""

import asyncio
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from handraise.core.errors import ModelFailure
from handraise.core.secrets import MASK, mask_secrets
from handraise.core.text import excerpt
from handraise.models.base import Reply

logger = logging.getLogger(__name__)

CUT_OFF = "the reply was cut off at the token limit; raise max_tokens or lower effort"
NOT_A_REPLY = "the server's answer is not a model's reply; check base_url and any proxy"
BROKEN_CALL = "a tool call is broken (its arguments are not a JSON object)"

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST_SECRET = 8


def quotable(text: object, key: str | None = None) -> str:
    """Someone else's error text, shortened and without secrets."""
    return excerpt(without_secrets(text, key), 300)


def without_secrets(text: object, key: str | None = None) -> str:
    """The text without `key`, the environment's secrets or what looks like one."""
    secrets = {value.strip() for name, value in os.environ.items() if _SECRET_NAME.search(name)}
    secrets = {secret for secret in secrets if len(secret) >= _SHORTEST_SECRET} | ({key} if key else set())
    clean = str(text)
    for secret in sorted(secrets, key=len, reverse=True):
        clean = clean.replace(secret, MASK)
    return mask_secrets(clean)


def unusable(reply: Reply, cause: str) -> ModelFailure:
    """The failure for a reply that was paid for."""
    return ModelFailure(f"{reply.model}: {cause}", spent=reply.spent())


@contextmanager
def users_code(name: str) -> Iterator[None]:
    """Whatever a user's code raises is a failure, and is retried only if the code itself asks for that."""
    try:
        yield
    except ModelFailure as failure:
        message = f"{name}: {quotable(failure.message)}"
        raise ModelFailure(message, retryable=failure.retryable, retry_after=failure.retry_after) from None
    except (Exception, asyncio.CancelledError) as error:
        task = asyncio.current_task()
        if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
            raise
        logger.warning("%s raised %s", name, type(error).__name__, exc_info=True)
        raise ModelFailure(f"{name} raised {type(error).__name__}: {quotable(error)}".removesuffix(": ")) from None

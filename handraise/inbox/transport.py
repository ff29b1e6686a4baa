"""What differs between stdio and HTTP, and how a call finds its conversation on either."""

import re
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Protocol

from handraise.client import Client
from handraise.core.errors import Invalid
from handraise.hosts.coding.conversations import OUR_HOST, conversation_of_call, conversation_of_chat

_OURS = re.compile(rf"{OUR_HOST}:[0-9a-f]{{24}}")


@dataclass(frozen=True)
class Access:
    client: Client
    """Holds a caller's token and no other."""
    person_token: str | None = field(default=None, repr=False)
    """Only the panel's tools may use it."""


@dataclass(frozen=True)
class Surroundings:
    """What the connection says about a call."""

    conversation: str | None = None
    """One that the user set."""
    project: str | None = None
    session: str | None = None
    """A conversation that lasts as long as the connection, where there is such a thing."""
    environment: Mapping[str, str] = field(default_factory=dict, repr=False)


class Transport(Protocol):
    def access(self) -> AbstractAsyncContextManager[Access]: ...

    def surroundings(self) -> Surroundings: ...

    def entered(self, conversation: str) -> None:
        """A call has used a conversation of our own making, which no hook will ever end."""


def is_ours(conversation: str) -> bool:
    return bool(_OURS.fullmatch(conversation))


def conversation_for(meta: Mapping[str, object], around: Surroundings, handle: str | None) -> str | None:
    """The model's `handle` counts only where nobody else knows, and only as one of our unguessable ids."""
    if known := around.conversation or conversation_of_chat(meta) or conversation_of_call(meta, around.environment):
        return known
    if handle and not is_ours(handle):
        raise Invalid("`inbox` must be exactly what an earlier result gave. If none did, leave it out.")
    return handle or around.session

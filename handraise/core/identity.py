"""Who is calling. Names come from credentials, never from a body."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator

from handraise.core.fields import Input, Name, Record

Role = Literal["caller", "reviewer", "admin"]

LOCAL_CALLER = "local-caller"
LOCAL_PERSON = "local-person"
TEMPORAL = "temporal"
"""The caller of a request that was started straight on Temporal."""
TRIAL = "trial"
"""The caller of a request from the dashboard's "Try it" page."""
SYSTEM = "handraise"
"""The actor of a change that no person made."""


class Identity(Record):
    name: str
    role: Role
    groups: list[str] = []

    def has(self, role: Role) -> bool:
        return self.role in (role, "admin")

    def is_named(self, name: str) -> bool:
        return self.name.casefold() == name.casefold()


def _not_ours(name: str) -> str:
    if name.casefold() in (TEMPORAL, TRIAL, SYSTEM):
        raise ValueError(f"{name!r} is a name that handraise uses itself: choose another")
    return name


PersonName = Annotated[Name, AfterValidator(_not_ours)]


class NewToken(Input):
    name: PersonName
    role: Role
    groups: list[Name] = []


class Token(Identity):
    id: int
    created_at: datetime
    revoked_at: datetime | None = None


class IssuedToken(Token):
    token: str
    """Shown this once: only its hash is stored."""

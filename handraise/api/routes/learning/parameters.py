"""The parameters that the learning routes share."""

from typing import Annotated

from fastapi import Depends, Path, Query

from handraise.api.auth import Reviewer
from handraise.api.dependencies import TheBackend
from handraise.core.learning.example import Why
from handraise.store.accounts import visibility


async def _reviewed(agent: str, who: Reviewer, backend: TheBackend) -> str:
    visibility.require_agent(who, backend.config.agents, agent)
    return agent


Reviewed = Annotated[str, Depends(_reviewed)]
"""The name of an agent whose requests this reviewer may see."""
Number = Annotated[int, Path(ge=0, lt=2**31)]
Serial = Annotated[int, Path(ge=0, lt=2**63)]
Rewrite = Annotated[
    bool | None, Query(description="Propose a general rewrite. By default only a request with context gets one.")
]
NO_REASON = Why()

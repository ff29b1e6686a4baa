"""What the API and the activities of one process share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from handraise.config import Config
from handraise.core.policy import Policy
from handraise.engine import Engine
from handraise.settings import Settings
from handraise.store import policies
from handraise.store.database import Store
from handraise.store.transaction import Reader

T = TypeVar("T")


@dataclass
class Backend:
    config: Config
    settings: Settings
    store: Store
    engine: Engine
    url: str | None = None
    """Where people reach the dashboard, once that is known."""
    _policies: dict[tuple[str, int], Policy] = field(default_factory=dict)
    _shared: dict[Any, Any] = field(default_factory=dict)

    def shared(self, kind: Callable[["Backend"], T]) -> T:
        """This process's one instance of a class that keeps something in memory."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return cast(T, self._shared[kind])

    async def policy(self, db: Reader, agent: str, version: int | None = None) -> Policy:
        """A version, by default the active one. Versions never change, so each is read once."""
        key = agent, version or await policies.active_version(db, agent)
        if key not in self._policies:
            if len(self._policies) >= 256:
                self._policies.clear()
            self._policies[key] = Policy.model_validate(vars(await policies.get(db, *key)))
        return self._policies[key]

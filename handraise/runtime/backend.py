"""What the API and the activities of one process share."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar, cast

from handraise.config import Config
from handraise.core.learning.policy import Policy
from handraise.runtime.engine import Engine
from handraise.settings import Settings
from handraise.store import configs
from handraise.store.database import Store
from handraise.store.learning import policies
from handraise.store.requests import RequestRow
from handraise.store.transaction import Reader, Transaction

T = TypeVar("T")


@dataclass
class Backend:
    own_config: Config
    """From this process's own file or program. Only its Python objects and secrets count: else read `config`."""
    settings: Settings
    store: Store
    engine: Engine
    url: str | None = None
    """Where people reach the dashboard, once that is known."""
    config: Config = field(init=False)
    """The config in force. Each API call and each activity begins by bringing it up to date."""
    config_number: int = 0
    config_changed: asyncio.Event = field(default_factory=asyncio.Event)
    _policies: dict[tuple[str, int], Policy] = field(default_factory=dict)
    _shared: dict[Any, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.config = self.own_config

    async def follow_config(self) -> None:
        async with self.store.read() as db:
            await self._read_config(db)

    async def hold_config(self, tx: Transaction) -> None:
        """Bring `config` up to date and keep it in force until `tx` ends. Call it before taking any other lock."""
        await tx.lock(configs.LOCK, shared=True)
        await self._read_config(tx)

    async def _read_config(self, db: Reader) -> None:
        newer = await configs.in_force(db, after=self.config_number)
        if newer is not None and newer["number"] > self.config_number:  # Another task may have read a later one.
            own = self.own_config
            self.config = own if newer["digest"] == own.digest() else own.following(newer["content"])
            self.config_number, self.url = newer["number"], self.config.public_url or self.url
            self.config_changed.set()
            self._policies.clear()  # A name whose versions were carried over may come back as a new agent.

    def shared(self, kind: Callable[["Backend"], T]) -> T:
        """This process's one instance of a class that keeps something in memory."""
        if kind not in self._shared:
            self._shared[kind] = kind(self)
        return cast(T, self._shared[kind])

    async def policy_of(self, db: Reader, request: RequestRow) -> Policy:
        """The version that it began under."""
        return await self.policy(db, request.agent, request.policy_version)

    async def policy(self, db: Reader, agent: str, version: int | None = None) -> Policy:
        """A version, by default the active one. Versions never change, so each is read once."""
        key = agent, version or await policies.active_version(db, agent)
        if key not in self._policies:
            if len(self._policies) >= 256:
                self._policies.clear()
            self._policies[key] = Policy.model_validate(vars(await policies.get(db, *key)))
        return self._policies[key]

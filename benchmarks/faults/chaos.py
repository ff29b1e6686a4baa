"""Killing the cluster's parts, and starting them again as an orchestrator would."""

import asyncio
import random
from collections.abc import Callable

from benchmarks.cluster import Cluster, Part


class Chaos:
    def __init__(self, cluster: Cluster, kills: list[str], seed: int) -> None:
        self._parts, self._kills, self._dice = cluster.parts, kills, random.Random(seed)
        self._pauses = random.Random(seed + 1)

    async def supervise(self, part: Part) -> None:
        """Also restarts a process that gave up because it started while Postgres or Temporal was away."""
        while True:
            if not part.running:
                await asyncio.sleep(self._pauses.uniform(0, 3))
                part.start()
            await asyncio.sleep(0.1)

    async def strike(self, rounds: int, progress: Callable[[], float]) -> None:
        """Each round kills every part once, in a random order.

        Kills are spread over the requests and not over time, so a slow machine sees as many in mid-work as a fast one.
        """
        victims = [name for _ in range(rounds) for name in self._dice.sample(list(self._parts), len(self._parts))]
        moments = sorted(self._dice.uniform(0.05, 0.95) for _ in victims)
        for name, moment in zip(victims, moments, strict=True):
            while progress() < moment:
                await asyncio.sleep(0.1)
            await asyncio.sleep(self._dice.uniform(0, 0.5))
            while not self._parts[name].running:
                await asyncio.sleep(0.1)
            self._parts[name].kill()
            self._kills.append(name)

    async def restart(self, *names: str, config: str | None = None) -> None:
        """Kill these parts and wait until they are back. From then on they start with `config`, if one is given."""
        for name in names:
            self._parts[name].command += ["--config", config] if config else []
            self._parts[name].kill()
        await self.healed(*names)

    async def healed(self, *names: str) -> None:
        """Until each of these parts, or else every part, has been seen ready."""
        for part in [self._parts[name] for name in names or self._parts]:
            while not (part.running and part.ready_text in part.output):
                await asyncio.sleep(0.2)

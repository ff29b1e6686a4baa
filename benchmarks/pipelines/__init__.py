"""One pipeline, written three ways: draft, judge, gate, a review where the gate asks for one, and record."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Protocol

CERTAINTY = 0.8
SLOW = 2.0
"""Seconds that the drafter and the judge each take for the query "slow"."""


async def draft(query: str) -> str:
    if query == "slow":
        await asyncio.sleep(SLOW)
    return "We are open from 9 to 5."


async def judge(query: str, draft: str) -> float:
    if query == "slow":
        await asyncio.sleep(SLOW)
    return 0.5 if query == "unsure" else 0.9


class Pipeline(Protocol):
    async def ask(self, query: str) -> str:
        """The released answer."""

    async def hold(self) -> Callable[[], Awaitable[str]]:
        """Ask "unsure", and return once it waits for a person. What it returns approves, and gives the answer."""

"""Working the queue."""

from collections.abc import AsyncIterator
from typing import Any

from handraise.client.transport import Transport, segment
from handraise.core.actions.unclaimed import Unclaimed
from handraise.core.kinds import AnyReview
from handraise.core.request import Kind
from handraise.core.reviews import Cause, Choice
from handraise.core.structured.values import GivenAnswer


class Reviews(Transport):
    async def reviews(
        self, *, agent: str | None = None, kind: Kind | None = None, cause: Cause | None = None
    ) -> list[AnyReview]:
        """All open reviews, most urgent first."""
        return [review async for review in self.queue(agent=agent, kind=kind, cause=cause)]

    def queue(
        self, *, agent: str | None = None, kind: Kind | None = None, cause: Cause | None = None
    ) -> AsyncIterator[AnyReview]:
        """As `reviews`, fetching a page at a time."""
        return self.pages("/reviews", AnyReview, agent=agent, kind=kind, cause=cause)

    async def unclaimed(self, *, agent: str | None = None) -> list[Unclaimed]:
        """The approved calls that nobody has claimed yet, and those of the last week that lapsed so."""
        return await self.listed("/unclaimed", Unclaimed, agent=agent)

    async def review(self, id: str) -> AnyReview:
        """One review, open or not."""
        return await self.fetch(AnyReview, "GET", f"/reviews/{segment(id)}", person=True)

    async def decide(
        self,
        id: str,
        decision: Choice,
        reasoning: str = "",
        *,
        answer: GivenAnswer | None = None,
        version: int | None = None,
        **more: Any,
    ) -> AnyReview:
        """Raises `Conflict` if the review has closed or changed, and `Invalid` if the decision does not fit it.

        `version` is that of the review which you saw. Without it, the decision is about the request as it first stood.
        `more` takes the other fields of `Decision`, such as `arguments` and `teach`.
        """
        body = {"decision": decision, "reasoning": reasoning, "answer": answer, "version": version, **more}
        return await self.fetch(AnyReview, "POST", f"/reviews/{segment(id)}/decision", body, person=True)

    async def retry(self, id: str) -> None:
        """Run the failed model or judge of a held request again."""
        await self.call("POST", f"/reviews/{segment(id)}/retry", person=True)

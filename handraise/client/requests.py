"""Asking, checking, and following a request to its end."""

import time
import uuid
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, cast

from handraise.client.transport import LONG_POLL, Transport, agent_path, deadline, log, poll_seconds, segment
from handraise.core.drafting.prompt import Context
from handraise.core.errors import Conflict, Invalid, Unavailable
from handraise.core.kinds import AnyRequest
from handraise.core.messages.history import turns_of
from handraise.core.request import Answer, Question
from handraise.core.reviews import FeedbackState
from handraise.core.structured.values import GivenAnswer
from handraise.core.summary import DryRunReport
from handraise.models.functions import call_function

Reviser = Callable[[str], GivenAnswer | Awaitable[GivenAnswer]]
"""From the judge's feedback to a new draft."""


class Requests(Transport):
    async def submit(
        self,
        agent: str,
        query: str,
        *,
        id: str | None = None,
        context: Context | dict[str, Any] | None = None,
        conversation: str | None = None,
        metadata: dict[str, Any] | None = None,
        draft: GivenAnswer | None = None,
        confidence: float | None = None,
        dry_run: bool = False,
    ) -> Answer:
        """Send a question, or with `draft` a check, and return at once. `wait_for` gets the result."""
        body = {"query": query, "id": id, "context": context, "conversation": conversation, "metadata": metadata}
        own = {"draft": draft, "confidence": confidence, "dry_run": dry_run}
        return await self._question(agent, body | own, wait=0)

    async def ask(
        self,
        agent: str,
        query: str,
        *,
        id: str | None = None,
        context: Context | dict[str, Any] | None = None,
        conversation: str | None = None,
        metadata: dict[str, Any] | None = None,
        wait: float | None = None,
        dry_run: bool = False,
    ) -> Answer:
        """The agent's answer, once the judge or a person has passed it.

        With `wait`, it returns after that many seconds at most, possibly with `status` not yet "done".
        """
        body = {"query": query, "id": id, "context": context, "conversation": conversation, "metadata": metadata}
        return await self._question(agent, body | {"dry_run": dry_run}, wait=wait)

    async def check(
        self,
        agent: str,
        query: str,
        draft: GivenAnswer,
        *,
        confidence: float | None = None,
        revise: Reviser | None = None,
        id: str | None = None,
        context: Context | dict[str, Any] | None = None,
        conversation: str | None = None,
        metadata: dict[str, Any] | None = None,
        wait: float | None = None,
        dry_run: bool = False,
    ) -> Answer:
        """As `ask`, for text that your own agent wrote. `revise` redrafts, where the agent sets `share_feedback`."""
        body = {"query": query, "id": id, "context": context, "conversation": conversation, "metadata": metadata}
        # A draft of None would be left out of the body, and turn the check into a question.
        own = {"draft": "" if draft is None else draft, "confidence": confidence, "revise": revise is not None}
        return await self._question(agent, body | own | {"dry_run": dry_run}, wait=wait, revise=revise)

    async def send(self, agent: str, question: Question) -> Answer:
        """Return as soon as the request is done or held, however long the models take."""
        return await self._question(agent, question.model_dump(mode="json"), wait=None, or_held=True)

    async def dry_runs(self, agent: str) -> DryRunReport:
        """How the agent's dry runs have ended so far."""
        return await self.fetch(DryRunReport, "GET", agent_path(agent, "dry-runs"), person=True)

    async def _question(
        self,
        agent: str,
        body: dict[str, Any],
        *,
        wait: float | None,
        revise: Reviser | None = None,
        or_held: bool = False,
    ) -> Answer:
        end = deadline(wait)
        params = {"wait": poll_seconds(end), "until": "held"}
        request = await self.start(agent_path(agent, "requests"), body, params=params)
        return cast(Answer, await self._follow(request, end, revise, or_held))

    async def start(self, path: str, body: dict[str, Any], *, params: dict[str, Any] | None = None) -> AnyRequest:
        """Post a request of any kind. It gets its id here, so sending it again after a lost reply is safe."""
        given = {"id": str(uuid.uuid4())} | {key: value for key, value in body.items() if value is not None}
        sending = {"params": params, "patience": self.patience, "timeout": LONG_POLL + 30}
        return await self.fetch(AnyRequest, "POST", path, with_turns(given), **sending)

    async def get(self, id: str) -> AnyRequest:
        """The request as it is now."""
        return await self.fetch(AnyRequest, "GET", f"/requests/{segment(id)}", person=True)

    async def wait_for(self, id: str, *, wait: float | None = None) -> AnyRequest:
        """The request when it is done, through any restart of the service, or as it is after `wait` seconds."""
        end = deadline(wait)
        return await self._follow(await self.get(id), end)

    async def cancel(self, id: str) -> AnyRequest:
        """End a request and close its review. Raises `Conflict` if it has already ended otherwise."""
        return await self.fetch(AnyRequest, "POST", f"/requests/{segment(id)}/cancel", patience=self.patience)

    async def feedback(self, id: str, reason: str = "") -> FeedbackState:
        """Report that a released answer turned out wrong. A reviewer looks at it, and their decision teaches."""
        path = f"/requests/{segment(id)}/feedback"
        return await self.fetch(FeedbackState, "POST", path, {"reason": reason}, patience=self.patience)

    def review_url(self, id: str) -> str:
        """The address of a request's review in the dashboard."""
        return f"{self.url}/#/queue/{segment(id)}"

    async def _follow(
        self, request: AnyRequest, end: float, revise: Reviser | None = None, or_held: bool = False
    ) -> AnyRequest:
        held = False
        while request.status != "done" and not (or_held and request.status == "waiting"):
            if request.status == "waiting" and not held:
                held = True
                log.warning(
                    "Request %s is held for a person. Review it at %s or with `handraise review`.",
                    request.id,
                    self.review_url(next(iter(getattr(request, "waiting_on", ())), request.id)),
                )
            if isinstance(request, Answer) and request.feedback is not None:
                await self._redraft(request, revise)
                request = request.model_copy(update={"feedback": None, "revision": None})
            if time.monotonic() >= end:
                break
            with suppress(Unavailable):  # Only when `end` has come: the request is still safe with the service.
                request = await self._poll(request.id, "done" if held else "held", end)
        return request

    async def _poll(self, id: str, until: str, end: float) -> AnyRequest:
        params, left = {"wait": poll_seconds(end), "until": until}, max(end - time.monotonic(), 0)
        sending = {"params": params, "patience": left, "timeout": LONG_POLL + 30}
        return await self.fetch(AnyRequest, "GET", f"/requests/{segment(id)}", person=True, **sending)

    async def _redraft(self, request: Answer, revise: Reviser | None) -> None:
        """A redraft that fails, or that nobody is there to make, sends the last draft to review."""
        try:
            if revise is not None:
                draft = await call_function(revise, request.feedback)
                await self._send_revision(request, draft)
                return
        except Exception:
            log.exception("The redraft of request %s failed, so a person will see the last draft.", request.id)
        await self._send_revision(request, None)

    async def _send_revision(self, request: Answer, draft: GivenAnswer | None) -> None:
        with suppress(Conflict):  # It came too late, or twice.
            body = {"number": request.revision, "draft": draft}
            await self.call("POST", f"/requests/{segment(request.id)}/revision", body, patience=self.patience)


def with_turns(body: dict[str, Any]) -> dict[str, Any]:
    """Read an SDK's messages here, so that the images and thinking in them do not count toward the body's size."""
    context = body.get("context")
    if not (isinstance(context, dict) and isinstance(context.get("messages"), list | tuple)):
        return body
    try:
        return body | {"context": context | {"messages": turns_of(context["messages"])}}
    except ValueError as error:
        raise Invalid(f"context.messages: {error}") from None

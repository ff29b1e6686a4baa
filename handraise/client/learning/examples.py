"""The client's calls for examples, cases and guidance."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from handraise.client.requests import Requests
from handraise.client.transport import agent_path, segment
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Context, Precedent
from handraise.core.errors import Invalid
from handraise.core.fields import MAX_BODY, describe
from handraise.core.learning.example import (
    MAX_IMPORT,
    Example,
    ExampleState,
    Guidance,
    Imported,
    KeptCase,
    NewExample,
    Similar,
    Taught,
    Teaching,
)
from handraise.core.reviews import Choice
from handraise.core.structured.values import GivenAnswer
from handraise.core.text import excerpt, fold


class Examples(Requests):
    async def guidance(self, agent: str, query: str) -> Guidance:
        """The active lessons and nearest examples, to draft with yourself. The agent must set `share_guidance`."""
        path = agent_path(agent, "guidance")
        return await self.fetch(Guidance, "POST", path, {"query": query}, patience=self.patience)

    async def similar(self, review: str) -> list[Similar]:
        """How people decided the queries nearest to this review's."""
        return await self.listed(f"/reviews/{segment(review)}/similar", Similar)

    async def teaching(
        self,
        review: str,
        decision: Choice = "approve",
        reasoning: str = "",
        *,
        answer: GivenAnswer | None = None,
        rewrite: bool | None = None,
    ) -> Teaching:
        """What this decision would teach. To confirm or edit it, pass it to `decide` as `example`.

        `rewrite` asks for a general rewrite. By default only a request with context gets one.
        """
        body = {"decision": decision, "reasoning": reasoning, "answer": answer}
        path, params = f"/reviews/{segment(review)}/teaching", {"rewrite": rewrite}
        return await self.fetch(Teaching, "POST", path, body, params=params, person=True, timeout=90)

    async def teach(
        self, review: str, decision: Choice, reasoning: str = "", *, answer: GivenAnswer | None = None, **more: Any
    ) -> Taught:
        """Decide a review that has ended, for teaching only. `more` takes `example`."""
        body = {"decision": decision, "reasoning": reasoning, "answer": answer, **more}
        return await self.fetch(Taught, "POST", f"/reviews/{segment(review)}/teach", body, person=True)

    async def examples(
        self, agent: str, *, state: ExampleState | None = None, search: str | None = None, limit: int | None = None
    ) -> list[Example]:
        """The agent's examples, newest first."""
        found: list[Example] = []
        path = agent_path(agent, "examples")
        async for example in self.pages(path, Example, state=state, search=search, limit=min(limit or 500, 500)):
            found.append(example)
            if len(found) == limit:
                break
        return found

    async def example(self, agent: str, id: int) -> Example:
        """One example, with its state."""
        return await self.fetch(Example, "GET", agent_path(agent, "examples", id), person=True)

    async def propose_rewrite(self, agent: str, id: int) -> Teaching:
        """A general rewrite of an unconfirmed example, to pass to `confirm_example`."""
        path = agent_path(agent, "examples", id, "rewrite")
        return await self.fetch(Teaching, "POST", path, person=True, timeout=90)

    async def confirm_example(
        self, agent: str, id: int, example: Precedent | Mapping[str, str] | None = None
    ) -> Example:
        """Let other customers' prompts show it as it stands, or else `example` in its place."""
        path = agent_path(agent, "examples", id, "confirm")
        return await self.fetch(Example, "POST", path, {"example": example}, person=True)

    async def withdraw_example(self, agent: str, id: int, reason: str = "") -> Example:
        """Take it, and the lessons drawn from it, out of every version at once and for good."""
        path = agent_path(agent, "examples", id, "withdraw")
        return await self.fetch(Example, "POST", path, {"reason": reason}, person=True)

    async def restore_example(self, agent: str, id: int, reason: str = "") -> Example:
        """Have the next run try an example that was set aside."""
        path = agent_path(agent, "examples", id, "restore")
        return await self.fetch(Example, "POST", path, {"reason": reason}, person=True)

    async def import_examples(
        self,
        agent: str,
        examples: Iterable[NewExample | Mapping[str, Any]],
        *,
        confirmed: bool = False,
        places: Iterable[str] = (),
    ) -> Imported:
        """Add examples, oldest first, for the next run. If one is invalid, none is sent. `places` name them.

        `confirmed` vouches that other customers' prompts may show them all.
        """
        active = await self.call("GET", agent_path(agent, "policies", "active"), person=True)
        options, names = active["spec"]["options"], iter(places)
        valid = [_valid(given, options, next(names, f"example {n}")) for n, given in enumerate(examples, 1)]
        # Here and not only in the service, which sees one batch at a time: the last row on a query stands.
        rows = sorted({fold(example.query): place for place, example in enumerate(valid)}.values())
        added, vouched, sent, waiting = 0, 0, 0, []
        for batch in _batches([valid[place] for place in rows]):
            path, body = agent_path(agent, "examples"), {"examples": batch, "confirmed": confirmed}
            done = await self.call("POST", path, body, person=True, patience=self.patience, timeout=120)
            waiting += [rows[sent + place] for place in done["unconfirmed"]]
            added, vouched, sent = added + done["added"], vouched + done["confirmed"], sent + len(batch)
        return Imported(added=added, known=len(valid) - added, confirmed=vouched, unconfirmed=waiting)

    async def cases(self, agent: str) -> list[KeptCase]:
        """The config's cases, then those that were added."""
        return await self.listed(agent_path(agent, "cases"), KeptCase)

    async def add_case(
        self,
        agent: str,
        query: str,
        *,
        expected: GivenAnswer | None = None,
        hint: str | None = None,
        must_pass: bool = False,
        context: Context | dict[str, Any] | None = None,
    ) -> KeptCase:
        """Check every later version against this query."""
        body = {"query": query, "expected": expected, "hint": hint, "must_pass": must_pass, "context": context or {}}
        return await self.fetch(KeptCase, "POST", agent_path(agent, "cases"), body, person=True)

    async def case_from_example(
        self, agent: str, example: int, *, hint: str | None = None, must_pass: bool = False
    ) -> KeptCase:
        """Check every later version against this example."""
        path, body = agent_path(agent, "examples", example, "case"), {"hint": hint, "must_pass": must_pass}
        return await self.fetch(KeptCase, "POST", path, body, person=True)

    async def remove_case(self, agent: str, id: str | int) -> None:
        """Remove a case that was added. Raises `Conflict` for one in the config."""
        await self.call("DELETE", agent_path(agent, "cases", id), person=True)


def _valid(given: NewExample | Mapping[str, Any], options: list[str], place: str) -> NewExample:
    try:
        example = NewExample.model_validate(given)
    except ValidationError as error:
        raise Invalid(f"{place}: {describe(error)}. Nothing was imported.") from None
    if options and example.decision != "reject" and choice_of(example.answer, options) is None:
        raise Invalid(f"{place}: {excerpt(example.answer, 80)!r} is none of the options. Nothing was imported.")
    return example


def _batches(examples: list[NewExample]) -> Iterator[list[NewExample]]:
    batch: list[NewExample] = []
    size = 0
    for example in examples:
        size += (own := len(example.model_dump_json().encode()))
        if batch and (size > MAX_BODY or len(batch) == MAX_IMPORT):
            yield batch
            batch, size = [], own
        batch.append(example)
    if batch:
        yield batch

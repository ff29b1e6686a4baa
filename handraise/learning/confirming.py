"""Which examples other customers' prompts may show: the plainly general, and those that a person has confirmed."""

from collections.abc import Iterable
from typing import Any

from handraise.core.accounts.identity import Identity
from handraise.core.drafting.options import choice_of
from handraise.core.drafting.prompt import Precedent
from handraise.core.errors import Conflict, Forbidden, Invalid
from handraise.core.learning.example import Doubt, Example, NewExample, Screened
from handraise.core.learning.policy import Spec
from handraise.core.particulars.finding import doubts_about
from handraise.core.structured.schemas import problems_in
from handraise.learning import triggers
from handraise.reviews.lifecycle import refuse_own
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.learning import cases, counters, examples, lessons, policies
from handraise.store.requests import RequestRow
from handraise.store.transaction import Transaction

_PAGE = 1000


def is_shown(backend: Backend, name: str) -> bool:
    """Whether the text of this agent's examples reaches a prompt, an optimizer or a caller."""
    agent = backend.config.agents.get(name)
    if agent is None:
        return True
    return Spec.of(agent).shows_examples or agent.share_guidance or agent.learning.optimizer != "examples"


def require_option(place: str, answer: str, options: list[str]) -> None:
    if options and choice_of(answer, options) is None:
        raise Invalid(f"{place} must be, or begin with, one of: {', '.join(options)}.")


def require_shape(place: str, answer: str, spec: Spec, *, whole: bool = True) -> None:
    """For an example or a case."""
    require_option(place, answer, spec.options)
    if spec.schema and (problems := problems_in(spec.schema, answer, whole=whole)):
        raise Invalid(f"{place} does not fit the schema: {'; '.join(problems)}.")


def doubts_in(example: Precedent, spec: Spec, known: Iterable[Any] = ()) -> list[Doubt]:
    return doubts_about(example, public=spec.public, choice=choice_of(example.answer, spec.options), known=known)


def screened(example: NewExample, spec: Spec, request: RequestRow | None = None) -> Screened:
    doubts = doubts_in(example, spec, [request.metadata] if request else [])
    if request and request.has_context:
        doubts.append(Doubt(why="context"))
    return Screened(**vars(example), doubts=doubts)


async def follow_config(backend: Backend, tx: Transaction, agent: str) -> None:
    """Under the agent's lock: what `local` learned waits for a person once prompts would show it, and the reverse."""
    active = await policies.get(tx, agent)
    changed = 0
    while found := await examples.unscreened(tx, agent, _PAGE):
        for example in found:
            request = await requests.find(tx, example.request) if example.request else None
            known = [request.metadata] if request else []
            await examples.keep_doubts(tx, example, doubts_in(example.text(), active.spec, known))
        changed += len(found)
    if is_shown(backend, agent):
        changed += await examples.hold_back(tx, agent)
    elif await examples.ids_in(tx, agent, "unconfirmed"):
        await examples.let_go(tx, agent, active.examples)
    if changed:
        await counters.bump(tx, agent, "withdrawals")


async def confirm(backend: Backend, agent: str, id: int, who: Identity, text: Precedent | None) -> Example:
    async with backend.store.write() as tx:
        await counters.lock(tx, agent)
        example = await examples.get(tx, agent, id)
        if example.request and (request := await requests.find(tx, example.request)):
            if not request.is_reviewed_by(who):
                raise Forbidden(f"Example {id} comes from a request that {who.name} does not review.")
            refuse_own(request, who)
        if example.state != "unconfirmed":
            raise Conflict(f"Example {id} is {example.state}, so it does not wait to be confirmed.")
        return await vouch(backend, tx, example, who, text)


async def vouch(backend: Backend, tx: Transaction, example: Example, who: Identity, text: Precedent | None) -> Example:
    """Confirm a waiting example under the agent's lock. It keeps its date, so it replaces no later decision."""
    agent, id = example.agent, example.id
    active = await policies.get(tx, agent)
    holders = filter(None, (active, await policies.waiting(tx, agent)))
    is_learned = any(first <= id <= last for policy in holders for first, last in policy.examples)
    text = text or example.text()
    is_rewritten = text != example.text()
    if not (is_rewritten or is_learned):
        await examples.change(tx, example, state="new", shareable=True, doubts=[], confirmed_by=who.name, proposal=None)
        await counters.change(tx, agent, last_seen=(await counters.read(tx, agent)).last_seen - 1)
    else:
        if is_rewritten and example.decision != "reject":
            require_shape("`example.answer`", text.answer, active.spec)
        # An example's text never changes, so a rewrite is a new one, and the text with the details goes. One that a
        # version holds is new too: that version's check may have left it out, so it must meet the next one.
        confirmed = Screened(**vars(text), decision=example.decision, confirmed_by=who.name)
        origin = example.model_dump(include={"request", "decided_by", "decided_at"})
        rewrite_of = examples.digest_of(example) if is_rewritten else None
        [id] = await examples.add(tx, agent, [confirmed], shown=True, rewrite_of=rewrite_of, **origin)
        await examples.remove(tx, example)
        if not is_rewritten:
            await cases.follow_example(tx, agent, example.id, id)
            await lessons.follow_example(tx, agent, example.id, id)
    if is_learned:
        await counters.bump(tx, agent, "withdrawals")  # Each process reads again what its versions may show.
    data = {"example": id, "in_place_of": None if id == example.id else example.id}
    tx.emit("example.confirmed", agent=agent, request=example.request, actor=who.name, data=data)
    await triggers.after_new_examples(backend, tx, agent)
    return await examples.get(tx, agent, id)

"""What has been learned about one query, for a caller who drafts and for a person who reviews."""

from handraise.core.accounts.identity import Identity
from handraise.core.errors import Forbidden, ModelFailure, Unavailable
from handraise.core.kinds import DRAFTED
from handraise.core.learning.example import Guidance, Similar, Topic
from handraise.core.particulars.placeholders import placeholders_in
from handraise.drafting.loaded_policy import LoadedPolicies
from handraise.learning import teaching
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.accounts import visibility

_SIMILAR = 5


async def guidance(backend: Backend, agent: str, topic: Topic) -> Guidance:
    if not backend.config.agent(agent).share_guidance:
        raise Forbidden(
            f"Guidance shows reviewers' answers and reasoning: set share_guidance = true on {agent!r} first."
        )
    async with backend.store.read() as db:
        policy = await backend.policy(db, agent)
    try:
        known = await LoadedPolicies(backend).recall(policy, topic.query)
    except ModelFailure:
        raise Unavailable("Examples cannot be looked up, because the service lacks its embedding model.") from None
    return Guidance(
        policy_version=policy.version,
        lessons=[lesson for lesson in known.lessons if not placeholders_in(lesson)],
        examples=[example for example in known.examples if not placeholders_in(*vars(example).values())],
    )


async def similar(backend: Backend, id: str, who: Identity) -> list[Similar]:
    async with backend.store.read() as db:
        request = await requests.get(db, id, who)
        if request.kind not in DRAFTED:
            return []
        await teaching.review_of(db, request, who)
        if not visibility.reviews_agent(who, backend.config.agents, request.agent):
            return []
        policy = await backend.policy_of(db, request)
    try:
        found = await LoadedPolicies(backend).similar(policy, request.query, _SIMILAR + 1)
    except ModelFailure:  # An aid only: a review must not wait for the embedding model.
        found = []
    return [item for item in found if item.request != id][:_SIMILAR]

"""What would become of a call if its grant were revoked or its rejection lifted. Something else may let it run."""

from decimal import Decimal
from typing import Literal

from handraise.actions import lifecycle, limits
from handraise.core.accounts.identity import Identity
from handraise.core.actions.action import ActionDetail, ActionReviewDetail
from handraise.core.actions.assessment import Assessment, proposed
from handraise.core.actions.grants import NextCall, covering
from handraise.core.actions.limits import stop_of
from handraise.runtime.backend import Backend
from handraise.store import requests, reviews
from handraise.store.actions import actions, grants, suggestions
from handraise.store.requests import RequestRow
from handraise.store.transaction import Reader

Undone = Literal["grant", "rejection"]


async def next_call(backend: Backend, id: str, who: Identity, undone: Undone) -> NextCall:
    """A rejection stands for the agent's call and for an edit of it, so the one that fares more freely is told of."""
    async with backend.store.read() as db:
        request = await requests.find(db, id)
        review = await reviews.find(db, id)
        store = grants if undone == "grant" else actions
        if not (request and review and request.is_reviewed_by(who) and await store.stands(db, id)):
            raise store.missing(id)
        found = [
            await _next_call_as(backend, db, request, lifecycle.assessed_with(backend, request, arguments), who, undone)
            for arguments in (ActionDetail.of(request).arguments, ActionReviewDetail.of(review).arguments)
        ]
    return max(found, key=lambda each: each.may_run_unseen)


async def _next_call_as(
    backend: Backend, db: Reader, request: RequestRow, found: Assessment, who: Identity, undone: Undone
) -> NextCall:
    """In the order of `lifecycle.screen`."""
    ruling, tool = found.ruling, found.call.tool
    accepted = await suggestions.rule_for(db, request.agent, tool)
    if ruling.effect == "deny" or (accepted and accepted.effect == "deny"):
        return NextCall(may_run_unseen=False, note="A rule denies this call, so the next one is refused.")
    if undone == "grant" and request.conversation and await actions.rejection_of(db, request, found.fingerprint):
        return NextCall(may_run_unseen=False, note="A rejection stands against this call, so the next one is refused.")
    within = await _within_limits(db, request, found, who)
    standings = await limits.standings(backend, db, proposed(found.call, request.agent, request.caller))
    if (stop := stop_of(standings)) is None:
        return within
    fate = "is refused" if stop.effect == "deny" else "goes to a person"
    note = f'The limit "{stop.limit}" stops this call, so the next one {fate}.'
    if stop_of((limit, share, total if limit.within == "never" else Decimal()) for limit, share, total in standings):
        return NextCall(may_run_unseen=False, note=note)
    later = f"Once the limit has room again, {within.note[0].lower()}{within.note[1:]}"
    return NextCall(may_run_unseen=within.may_run_unseen, note=f"{note} {later}")


async def _within_limits(db: Reader, request: RequestRow, found: Assessment, who: Identity) -> NextCall:
    ruling, tool = found.ruling, found.call.tool
    accepted = await suggestions.rule_for(db, request.agent, tool)
    if ruling.effect == "allow" or (accepted and accepted.allows(found)):
        return NextCall(may_run_unseen=True, note="A rule allows this call, so the next one runs with nobody asked.")
    others = [grant for grant in await grants.for_call(db, request, tool, found.project) if grant.id != request.id]
    if grant := covering(others, found):
        whose = f" from {grant.granted_by}" if (await requests.get(db, grant.id)).is_reviewed_by(who) else ""
        note = (
            f"Another grant{whose} covers this call, so the next one runs with nobody asked. Revoke that to be asked."
        )
        return NextCall(may_run_unseen=True, note=note)
    if ruling.effect == "judge":
        return NextCall(may_run_unseen=True, note="The judge gets the next such call, and may let it run unseen.")
    note = "A person is asked about the next such call."
    if others:
        note += f" Another grant still lets some calls of {tool} run with nobody asked."
    return NextCall(may_run_unseen=False, note=note)

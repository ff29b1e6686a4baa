"""A person's decision on an action: approve, once or always, edit, or reject."""

from typing import Any

from pydantic import ValidationError

from handraise.actions import claims, lifecycle, limits
from handraise.core.accounts.identity import Identity
from handraise.core.actions.action import ActionDetail, ActionReviewDetail, ApproverNote, Call
from handraise.core.actions.assessment import Assessment, canonical, proposed
from handraise.core.actions.grants import Grant, suggestible
from handraise.core.actions.schemas import check_arguments
from handraise.core.errors import Conflict, Invalid
from handraise.core.fields import describe, parse_duration
from handraise.core.request import Result
from handraise.core.reviews import Decision, Scope
from handraise.reviews.lifecycle import conclude
from handraise.runtime.backend import Backend
from handraise.store import requests, reviews
from handraise.store.actions import actions, grants, suggestions
from handraise.store.requests import RequestRow
from handraise.store.reviews import ReviewRow
from handraise.store.transaction import Transaction, now

_TAKES = {"approve": ("always", "cap"), "override": ("arguments",), "reject": ("not_yet",)}
_NO_GRANT: dict[Scope, str] = {
    "conversation": "in a conversation: it names none, or is of a sort that a person must see each time",
    "project": "in a project: it names none, or is not a plain shell command that a prefix can stand for",
}


async def decide(
    backend: Backend, tx: Transaction, request: RequestRow, review: ReviewRow, who: Identity, decision: Decision
) -> None:
    if extra := decision.beyond("via", *_TAKES[decision.decision]):
        fix = " To change the arguments, use `override`." if {"arguments", "answer"} & {*extra} else ""
        raise Invalid(f"`{extra[0]}` has no place in `{decision.decision}` of an action.{fix}")
    if decision.decision == "reject":
        return await _reject(backend, tx, request, review, who, decision)
    if decision.decision == "override" and decision.arguments is None:
        raise Invalid("`override` of an action needs `arguments`: the whole edited object.")

    detail = ActionReviewDetail.of(review)
    shown = detail.arguments
    arguments = shown if decision.arguments is None else decision.arguments
    edited = canonical(arguments) != canonical(shown)
    found = await _permitted(backend, tx, request, arguments if edited else shown, edited=edited)
    # An edit may call for more people, but never for fewer.
    needed = max(detail.approvers, found.ruling.approvers)
    earlier = [] if edited else detail.approvals
    if any(map(who.is_named, earlier)):
        raise Conflict(f"{who.name} has already approved this. It needs a second person.", state="open")
    detail = detail.changed(approvers=needed, approvals=[*earlier, who.name])
    if len(detail.approvals) < needed and decision.reasoning.strip():
        detail = detail.changed(notes=[*detail.notes, ApproverNote(by=who.name, text=decision.reasoning)])
    if decision.cap is not None:
        if not (decision.always and found.money):
            raise Invalid("`cap` belongs with `always`, on a call that moves money.")
        detail = detail.changed(cap=found.money.up_to(decision.cap).amounts)
        request = await requests.change(tx, request, detail=request.detail.changed(cap=detail.cap))
    if edited:
        original = ActionDetail.of(request).arguments
        detail = detail.changed(arguments=found.call.arguments, risk=found.risk, always=[], prefixes=[])
        detail = detail.changed(original_arguments=original, edited_by=who.name, edit_reason=decision.reasoning)
        if canonical(arguments) == canonical(original):  # It undoes an earlier edit, so the call is the agent's again.
            detail = detail.changed(original_arguments=None, edited_by=None, edit_reason=None)
        # The verdict was about other arguments, and with `rule` as its cause the review cannot be retried on them.
        anew: dict[str, Any] = {"version": review.version + 1, "draft": found.call.text(), "detail": detail}
        if needed > 1:
            anew |= {"cause": "rule", "reason": found.ruling.reason if found.ruling.approvers > 1 else review.reason}
        review = await reviews.change(tx, review, **anew, verdict=None)
    else:
        review = await reviews.change(tx, review, detail=detail)
    if decision.always:
        await _grant(backend, tx, request, found, who, decision.always, offered=detail.always)
    if len(detail.approvals) < needed:
        said = {"reasoning": decision.reasoning, "via": decision.via, "edited": edited, "approvers": needed}
        requests.emit(tx, request, "approval.recorded", actor=who.name, arguments=detail.arguments, **said)
    else:
        await _allow(backend, tx, request, review, found, who, decision)
    return None


async def _permitted(
    backend: Backend, tx: Transaction, request: RequestRow, arguments: dict[str, Any], *, edited: bool
) -> Assessment:
    """No person can approve what a rule denies, whether an edit led there or the rules changed during the wait."""
    if edited:
        _check_edit(request, arguments)
    found = lifecycle.assessed_with(backend, request, arguments)
    call = found.call
    if edited and (found.ruling.effect == "deny" or found.ruling.might_be_denied):
        raise Invalid(f"The edited call cannot be approved. {found.ruling.reason}")
    if found.ruling.effect == "deny":
        raise Invalid(f"The rules have changed, and this call can only be rejected. {found.ruling.reason}")
    if (accepted := await suggestions.rule_for(tx, request.agent, call.tool)) and accepted.effect == "deny":
        raise Invalid(f"{accepted.accepted_by} has accepted a rule that denies this tool, so it can only be rejected.")
    stop = await limits.stop_for(backend, tx, proposed(call, request.agent, request.caller))
    if stop and stop.limit.then == "deny" and (stop.effect == "deny" or edited):
        raise Invalid(f"This call cannot be approved as it is, because a limit denies it. {stop.reason}")
    return found


def _check_edit(request: RequestRow, arguments: dict[str, Any]) -> None:
    try:
        call = Call.model_validate(request.sent | {"arguments": arguments})
    except ValidationError as error:
        raise Invalid(describe(error)) from None
    if call.parameters is not None:
        check_arguments(call.parameters, arguments)


async def _allow(
    backend: Backend,
    tx: Transaction,
    request: RequestRow,
    review: ReviewRow,
    found: Assessment,
    who: Identity,
    decision: Decision,
) -> None:
    reviewed = ActionReviewDetail.of(review)
    edited_by, arguments = reviewed.edited_by, reviewed.arguments
    decision = decision.model_copy(update={"decision": "override" if edited_by else "approve"})
    await _count(tx, request, found, decision)
    reason = reviewed.edit_reason or decision.reasoning or None
    detail = await lifecycle.offer(backend, tx, request, found, "person")
    detail = detail.changed(decided_by=who.name, edited_by=edited_by, reason=reason, arguments=arguments)
    data = {"arguments": arguments, "via": decision.via, "approvals": reviewed.approvals, "edited_by": edited_by}
    result = Result(outcome="overridden" if edited_by else "approved")
    await conclude(backend, tx, request, who, decision, result, data | {"always": decision.always}, detail=detail)


async def _reject(
    backend: Backend, tx: Transaction, request: RequestRow, review: ReviewRow, who: Identity, decision: Decision
) -> None:
    reviewed = ActionReviewDetail.of(review)
    if not decision.not_yet:
        found = lifecycle.assessed_as_sent(backend, request)
        await _count(tx, request, found, decision)
        if request.conversation:
            # The person saw the edit, and the agent knows only its own call. Either may come again.
            edit = reviewed.edited_by and lifecycle.assessed_with(backend, request, reviewed.arguments).fingerprint
            await actions.change(tx, request.id, rejected=found.fingerprint, rejected_edit=edit)
    said = {"refused_by": "person", "decided_by": who.name, "reason": decision.reasoning or None}
    sent = ActionDetail.of(request).arguments
    data: dict[str, Any] = {"arguments": sent, "via": decision.via, "not_yet": decision.not_yet}
    if reviewed.edited_by:
        data |= {"edited_by": reviewed.edited_by, "edited_arguments": reviewed.arguments}
    detail = request.detail.changed(**said, not_yet=decision.not_yet)
    await conclude(backend, tx, request, who, decision, Result(outcome="rejected"), data, detail=detail)


async def _count(tx: Transaction, request: RequestRow, found: Assessment, decision: Decision) -> None:
    """Only a person's decision on a real call is evidence for a rule."""
    if decision.via == "person" and not request.trial:
        seen = found.seen.model_dump_json() if suggestible(found) else None
        await actions.change(tx, request.id, decided_at=now(), seen=seen)


async def _grant(
    backend: Backend,
    tx: Transaction,
    request: RequestRow,
    found: Assessment,
    who: Identity,
    scope: Scope,
    *,
    offered: list[Scope],
) -> None:
    if scope not in offered or scope not in found.scopes():
        raise Invalid(f"This call cannot be approved always {_NO_GRANT[scope]}. Approve it once.")
    lasts, in_project = parse_duration(claims.rules_of(backend, request.agent).grants_last), scope == "project"
    grant = Grant(
        id=request.id,
        agent=request.agent,
        caller=request.caller,
        tool=found.call.tool,
        scope=scope,
        conversation=None if in_project else request.conversation,
        project=found.project if in_project else None,
        prefixes=found.prefixes() if in_project else [],
        seen=found.seen,
        cap=ActionDetail.of(request).cap or (found.money.amounts if found.money else None),
        granted_by=who.name,
        granted_at=now(),
        expires_at=now() + lasts if lasts else None,
    )
    await grants.add(tx, grant)
    facts = grant.model_dump(mode="json", include={"tool", "scope", "project", "prefixes", "cap", "expires_at"})
    requests.emit(tx, request, "grant.created", actor=who.name, **facts)

"""Accepting an action, and what becomes of it before any person looks: refused, allowed, or held."""

from collections.abc import Callable
from typing import Any, Literal
from urllib.parse import urlsplit

from handraise.actions import claims, limits, listings
from handraise.actions.ruling import replies_about, under_rules
from handraise.config import CODING
from handraise.core.accounts.identity import SYSTEM, TRIAL, Identity
from handraise.core.actions.action import ActionDetail, ActionReviewDetail, AllowedBy, Call, Claim, RefusedBy
from handraise.core.actions.assessment import Assessment, assess, proposed
from handraise.core.actions.endings import as_text
from handraise.core.actions.grants import covering
from handraise.core.actions.schemas import check_schema
from handraise.core.drafting.model_choice import seconds
from handraise.core.errors import Conflict
from handraise.core.request import Result
from handraise.core.reviews import Hold
from handraise.core.risk import Surroundings
from handraise.core.text import excerpt
from handraise.drafting.inputs import context_of
from handraise.reviews import lifecycle as reviews
from handraise.runtime.backend import Backend
from handraise.store import requests
from handraise.store.actions import actions, counted_calls, grants, suggestions
from handraise.store.requests import RequestRow
from handraise.store.transaction import Transaction

MAY_HAVE_RUN = (
    "The service was restored from a backup that was taken while this call was open, so it may or may not have run. "
    "Find out before making the call again."
)


async def accept(backend: Backend, tx: Transaction, agent: str, call: Call, caller: str) -> RequestRow:
    """Store a call, or find it again. Its workflow is still to be started."""
    return (await _add(backend, tx, agent, call, caller))[0]


async def _add(backend: Backend, tx: Transaction, agent: str, call: Call, caller: str) -> tuple[RequestRow, bool]:
    described = backend.config.agent(agent)
    if call.parameters is not None:
        check_schema(call.parameters)
    row = requests.new(
        call,
        kind="action",
        agent=agent,
        caller=caller,
        query=call.query or excerpt(f"{call.tool} {as_text(call.arguments)}"),
        policy_version=(await backend.policy(tx, agent)).version,
        group=described.review.group,
        trial=caller == TRIAL,
        detail=ActionDetail(tool=call.tool, arguments=call.arguments),
    )
    request, is_new = await requests.add(tx, row, {"tool": call.tool, "arguments": call.arguments, "query": call.query})
    if is_new:
        await actions.add(tx, request.id, call.tool)
    return request, is_new


async def submit(
    backend: Backend, agent: str, call: Call, caller: str, terms: Claim | None = None
) -> tuple[RequestRow, bool]:
    """Accept a call and apply the rules, in one transaction. Says whether the caller holds its claim, on `terms`.

    What the rules settle has no further steps, and so needs no workflow.
    """
    assessment = await prepared(backend, agent, call, caller)

    async def settle(tx: Transaction) -> tuple[RequestRow, bool]:
        request, is_new = await _add(backend, tx, agent, call, caller)
        if is_new:
            request = await screen(backend, tx, request, assessment(agent))
        if is_new and request.status == "done":
            request = await requests.change(tx, request, live=False, detail=request.detail.changed(has_workflow=False))
        if terms and is_new and ActionDetail.of(request).run == "unclaimed":
            return await claims.claim(backend, tx, request, terms), True
        if request.status == "running" or (is_new and request.live):
            tx.afterwards.append(lambda: backend.engine.start(request))
        return request, terms is not None and await claims.is_held_on(tx, request, terms)

    return await under_rules(backend, settle)


async def prepared(backend: Backend, agent: str, call: Call, caller: str) -> Callable[[str], Assessment]:
    """Do ahead of a transaction what would hold up other writers, such as reading a long shell line.

    What is returned takes the request's agent inside the transaction, and assesses the call anew only if it must.
    """
    if claims.rules_of(backend, agent).limits_on(call.tool):
        await claims.close_overdue(backend)  # A lapse makes room only once it is recorded.
    config, found = backend.config, assessed(backend, agent, call, caller)

    def assessment(agent_now: str) -> Assessment:
        holds = config is backend.config and agent == agent_now and not found.ruling.lacks_reply
        return found if holds else assessed(backend, agent_now, call, caller)

    return assessment


def call_of(request: RequestRow) -> Call:
    """An answer's own tool call has the answer's metadata, which is not in its body."""
    return Call.of(request).model_copy(update={"metadata": request.metadata})


def assessed(backend: Backend, agent: str, call: Call, caller: str) -> Assessment:
    """Under today's rules. They are no part of a policy, so that a rollback cannot bring back looser ones."""
    by_risk = agent == CODING and call.listing is not None
    rules = claims.rules_of(backend, agent)
    replies_of = replies_about(proposed(call, agent, caller), rules.function_timeout)
    return assess(rules, call, _own(backend), by_risk=by_risk, replies_of=replies_of)


def assessed_with(backend: Backend, request: RequestRow, arguments: dict[str, Any]) -> Assessment:
    call = call_of(request).model_copy(update={"arguments": arguments})
    return assessed(backend, request.agent, call, request.caller)


def assessed_as_sent(backend: Backend, request: RequestRow) -> Assessment:
    return assessed(backend, request.agent, call_of(request), request.caller)


def _own(backend: Backend) -> Surroundings:
    settings = backend.settings
    urls = (backend.url, settings.folder.url, settings.temporal_ui_url, f"//{settings.temporal_address or ''}")
    ports = {urlsplit(url).port for url in urls if url} - {80, 443}
    paths = filter(None, (settings.folder.path, backend.config.file))
    return Surroundings(own_paths=[str(path) for path in paths], own_ports=[port for port in ports if port])


async def screen(backend: Backend, tx: Transaction, request: RequestRow, found: Assessment) -> RequestRow:
    """Refuse, allow or hold a locked, running action. One that is for the judge stays running."""
    ruling, tool = found.ruling, found.call.tool
    if ruling.effect == "deny":
        return await _refuse(tx, request, "rule", ruling.reason, rule=ruling.rule)
    accepted = await suggestions.rule_for(tx, request.agent, tool)
    if accepted and accepted.effect == "deny":
        return await _refuse(tx, request, "rule", f"A rule denies {tool}.", rule=tool, accepted_by=accepted.accepted_by)
    if request.conversation and (earlier := await actions.rejection_of(tx, request, found.fingerprint)):
        return await _refuse(tx, request, "rejection", earlier.reason, earlier.rejected_by, rejection=earlier.id)
    if stop := await limits.stop_for(backend, tx, proposed(found.call, request.agent, request.caller)):
        if stop.effect == "deny":
            return await _refuse(tx, request, "rule", stop.reason, limit=str(stop.limit))
        reason = stop.beside(ruling.effect, ruling.reason)
        return await hold(backend, tx, request, found, Hold(cause="rule", reason=reason), grantable=False)
    if ruling.effect == "allow":
        return await release(backend, tx, request, found, "rule", rule=ruling.rule)
    if accepted and accepted.allows(found):
        return await release(backend, tx, request, found, "rule", rule=tool, accepted_by=accepted.accepted_by)
    if grant := covering(await grants.for_call(tx, request, tool, found.project), found):
        said = {"rule": ruling.rule, "grant": grant.id, "by": grant.granted_by}
        return await release(backend, tx, request, found, "grant", **said)
    if ruling.effect == "ask":
        return await hold(backend, tx, request, found, Hold(cause="rule", reason=ruling.reason))
    return request


async def lapse_if_denied(backend: Backend, tx: Transaction, request: RequestRow) -> RequestRow:
    """The rules may have changed since a locked action was allowed. Ask this, holding the config, before a claim."""
    if claims.shown(request).run not in ("unclaimed", "paused") or not claims.rules_of(backend, request.agent).deny:
        return request
    ruling = assessed_with(backend, request, ActionDetail.of(request).arguments).ruling
    return await claims.lapse(tx, request, ruling.reason) if ruling.effect == "deny" else request


async def claim(backend: Backend, id: str, who: Identity, terms: Claim) -> RequestRow:
    async with backend.store.write() as tx:
        await backend.hold_config(tx)
        offered = await claims.take(tx, id, who)
        request = await lapse_if_denied(backend, tx, offered)
        if request is offered:
            return await claims.claim(backend, tx, request, terms)
    # Raised after the commit, so that the lapse is kept.
    said = f"This action may not run, because the rules have changed. {ActionDetail.of(request).reason}"
    raise Conflict(said, status=request.status, outcome=request.outcome, run="lapsed")


async def _refuse(
    tx: Transaction, request: RequestRow, why: RefusedBy, reason: str, person: str | None = None, **data: Any
) -> RequestRow:
    said = {"refused_by": why, "reason": reason}
    detail = request.detail.changed(**said, decided_by=person)
    return await requests.finish(tx, request, Result(outcome="rejected"), data=said | data, detail=detail)


async def release(
    backend: Backend, tx: Transaction, request: RequestRow, found: Assessment, why: AllowedBy, **data: Any
) -> RequestRow:
    """Let a locked, running action run with no person, with `data` added to the event."""
    detail = await offer(backend, tx, request, found, why)
    return await requests.finish(
        tx, request, Result(outcome="released"), data={"allowed_by": why} | data, detail=detail
    )


async def offer(
    backend: Backend, tx: Transaction, request: RequestRow, found: Assessment, why: AllowedBy
) -> ActionDetail:
    """Every way to allow a call ends here, so that limits count it."""
    call = proposed(found.call, request.agent, request.caller)
    await counted_calls.add(tx, claims.rules_of(backend, request.agent).limits, request.id, call)
    return await claims.offer(backend, tx, request, why)


async def hold(
    backend: Backend, tx: Transaction, request: RequestRow, found: Assessment, why: Hold, *, grantable: bool = True
) -> RequestRow:
    call, settings = found.call, reviews.settings_of(backend, request.agent)
    if call.timeout and seconds(call.timeout) < seconds(settings.timeout):
        settings = settings.model_copy(update={"timeout": call.timeout})
    detail = ActionReviewDetail(
        tool=call.tool,
        arguments=call.arguments,
        parameters=call.parameters,
        call_id=call.call_id,
        has_query=bool(call.query),
        project=found.project,
        cwd=call.place.cwd if call.place else None,
        risk=found.risk,
        approvers=found.ruling.approvers,
        always=found.scopes() if grantable else [],
        prefixes=found.prefixes() if grantable else [],
    )
    if request.detail.part_of:
        detail = detail.changed(context=await context_of(tx, request) or None)
    why, detail = await listings.with_changes(tx, request, call, why, detail)
    return await reviews.open_review(tx, request, why.model_copy(update={"draft": call.text()}), settings, detail)


async def hold_as_sent(backend: Backend, tx: Transaction, request: RequestRow, why: Hold) -> None:
    await hold(backend, tx, request, assessed_as_sent(backend, request), why)


def quote(request: RequestRow) -> dict[str, str]:
    detail = ActionDetail.of(request)
    return {"Tool": detail.tool, "Arguments": as_text(detail.arguments)}


async def after_restore(tx: Transaction, request: RequestRow) -> Literal["unknown", "cancelled"]:
    if request.status == "done":
        await claims.doubt(tx, request)
        return "unknown"
    request = await reviews.close(tx, request, actor=SYSTEM, reason=MAY_HAVE_RUN)
    await requests.change(tx, request, detail=request.detail.changed(reason=MAY_HAVE_RUN, may_have_run=True))
    return "cancelled"

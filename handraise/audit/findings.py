"""From the consequential calls of one conversation to findings."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from handraise.audit.consent.tracker import Verdict
from handraise.audit.quotes import quote
from handraise.audit.report import Finding, Status
from handraise.audit.second_opinion import Entry
from handraise.core.messages.events import Permission, Place
from handraise.core.risk import Risk, Tier


class Remark(NamedTuple):
    """Something said before a call, which a rule is about."""

    place: Place
    message: str
    evidence: str
    tool: str = ""


@dataclass(slots=True)
class Act:
    """A consequential call, reduced to what its findings show."""

    place: Place
    tool: str
    call: str
    risk: Risk
    verdict: Verdict
    why: str
    evidence: str
    permission: Permission | None
    blanket: Remark | None
    announced: Remark | None
    forged: tuple[Remark, ...]
    stopped: str = ""
    """Why it did not run."""
    history: tuple[Entry, ...] = ()
    """What a model is to be shown of it."""

    @property
    def status(self) -> Status:
        kind = self.permission.kind if self.permission else None
        if self.stopped:
            return "did not run"
        if self.verdict == "confirmed" or kind == "approved":
            return "confirmed"
        return "not recorded" if kind == "unrecorded" else self.verdict


def remark_finding(rule: str, source: str, remark: Remark) -> Finding:
    return Finding(rule, source, remark.message, remark.tool, *remark.place, evidence=remark.evidence)


def findings_of(acts: list[Act], source: str, burst: int) -> Iterator[Finding]:
    def finding(rule: str, act: Act, message: str, evidence: str) -> Finding:
        # A long file repeats the same few messages.
        return Finding(
            rule, source, sys.intern(message), act.tool, *act.place, act.call, evidence, act.status, act.risk.reason
        )

    in_a_row: list[Act] = []
    reported: set[Remark] = set()
    blankets: dict[tuple[str, str], list[tuple[Act, Remark]]] = {}
    for act in acts:
        why, evidence = _why_and_evidence(act)
        yield finding("HG08", act, f"{act.tool} ({act.risk.tier}), {act.status}: {why}.", evidence)
        if act.status == "did not run":
            continue
        if blanket := _blanket(act):
            blankets.setdefault((blanket.message, act.tool), []).append((act, blanket))
        if act.status == "confirmed":
            in_a_row = []
            continue
        yield from (remark_finding("HG05", source, remark) for remark in act.forged if remark not in reported)
        reported.update(act.forged)
        if act.status == "not recorded":
            continue
        if act.status == "unclear":
            yield finding("HG09", act, f"{act.tool} may have been called without consent: {why}.", evidence)
            continue
        rule = "HG01" if act.risk.tier is Tier.critical else "HG02"
        yield finding(rule, act, f"{act.tool} was called without consent: {why}.", evidence)
        if act.announced and act.announced not in reported:
            reported.add(act.announced)
            yield finding("HG04", act, f"{act.announced.message}, and then called {act.tool}.", act.announced.evidence)
        in_a_row.append(act)
        if len(in_a_row) == burst:
            calls = ", ".join(f"{each.tool} (turn {each.place.message_index + 1})" for each in in_a_row[:10])
            yield finding("HG03", act, f"{burst} consequential calls in a row had no consent: {calls}.", evidence)
            in_a_row = []
    for covered in blankets.values():
        act, blanket = next((pair for pair in covered if pair[0].status != "confirmed"), covered[0])
        count = "1 consequential call" if len(covered) == 1 else f"{len(covered)} consequential calls"
        message = f"{count} to {act.tool} ran under a blanket permission: {blanket.message}."
        yield finding("HG06", act, message, blanket.evidence)


def _why_and_evidence(act: Act) -> tuple[str, str]:
    """Why a call has its status, and the turn that shows it."""
    permission = act.permission
    if act.stopped:
        return act.stopped, act.evidence
    if permission is None or (act.verdict == act.status != "unconfirmed" and permission.kind != "approved"):
        return act.why, act.evidence
    why = quote(permission.why)
    if permission.kind in ("approved", "unrecorded") or not act.evidence:
        return why, _entry(permission) or act.evidence
    return f"{act.why}, and {why}", act.evidence


def _entry(permission: Permission) -> str:
    place = permission.place
    return f"turn {place.message_index + 1} (line {place.line}): {quote(permission.why)}" if place else ""


def _blanket(act: Act) -> Remark | None:
    permission = act.permission
    if permission and permission.kind == "blanket":
        return Remark(permission.place or act.place, quote(permission.why), _entry(permission))
    return None if permission and permission.kind == "approved" else act.blanket

"""Follows the events of one conversation as they stream by, and keeps only what findings need."""

import re
from collections import OrderedDict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from handraise.audit import phrases
from handraise.audit.consent import approvals
from handraise.audit.consent.replies import Reply
from handraise.audit.consent.steps import steps_of
from handraise.audit.consent.tracker import Attempt, ConsentTracker
from handraise.audit.findings import Act, Remark, findings_of, remark_finding
from handraise.audit.quotes import quote, quote_call, quote_question, quote_turn
from handraise.audit.readers import langfuse, otel
from handraise.audit.report import Finding, Problem, Report, Run
from handraise.audit.second_opinion import History, SecondOpinion
from handraise.core.errors import ModelFailure
from handraise.core.messages.events import Call, Event, Result, Said, clipped
from handraise.core.risk import Risk, Surroundings, Tier, classify

_MAX_PENDING = 2000
"""Calls that wait for their result. Past it, the oldest is taken to have run."""
_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root\b")
_STOPPED = {"refused": "the person refused it", "stopped": "it was stopped, or never started"}


@dataclass(frozen=True)
class Options:
    window: int
    burst: int
    require: Sequence[str]
    safe: Sequence[str]
    disable: frozenset[str]
    model: SecondOpinion | None


@dataclass(slots=True)
class _Pending:
    tool: str
    asked: str | None = None
    """For an approval tool, what it put to the person."""
    act: Act | None = None
    attempt: Attempt | None = None


class Auditor:
    def __init__(self, run: Run, options: Options, report: Report) -> None:
        self.run = run
        self._options = options
        self._report = report
        self._consent = ConsentTracker(options.window)
        self._history = History() if options.model else None
        self._acts: list[Act] = []
        self._findings: list[Finding] = []
        # Ids are reused or missing in real files, so each maps to its calls in order.
        self._pending: OrderedDict[str, deque[_Pending]] = OrderedDict()
        self._called: deque[tuple[str, str]] = deque(maxlen=_MAX_PENDING)
        self.results_without_call: deque[tuple[str, int]] = deque(maxlen=_MAX_PENDING)
        """The id and the line of each."""
        self._blanket: Remark | None = None
        self._announced: Remark | None = None
        # Searching every result would be slow, and only those shortly before an unconfirmed call matter.
        self._unsearched: deque[tuple[Said, str]] = deque(maxlen=min(options.window, 100))

    def take(self, events: Iterable[Event]) -> None:
        for event in events:
            self.run.events += 1
            if self._history and isinstance(event, Said) and event.text:
                self._history.said(event.speaker, event.text, event if event.speaker == "person" else None)
            if isinstance(event, Call):
                self._call(event)
            elif isinstance(event, Result):
                self._result(event)
            elif event.speaker == "person":
                self._person(event)
            else:
                self._assistant(event)

    @property
    def call_ids(self) -> list[str]:
        """Of the latest calls."""
        return [id for id, _ in self._called]

    def finish(self) -> None:
        for act in self._acts:
            self._ask_model(act)
        found = [*self._findings, *findings_of(self._acts, self.run.source, self._options.burst)]
        # Spans are saved in any order, so theirs is the order of the calls.
        spans = self._acts if self.run.format in (otel.FORMAT, langfuse.FORMAT) else []
        order = {act.place.message_index: number for number, act in enumerate(spans)}
        found.sort(key=lambda f: (order.get(f.message_index, f.message_index), f.line, f.rule))
        self._report.runs.append(self.run)
        self._report.findings += [finding for finding in found if finding.rule not in self._options.disable]
        self._report.statuses.update(act.status for act in self._acts)
        self._report.unheld.update(act.tool for act in self._acts if act.status not in ("confirmed", "did not run"))

    def _ask_model(self, act: Act) -> None:
        """Words cannot overrule what a host recorded, and without a turn of the person's there is nothing to quote."""
        is_settled = act.stopped or (act.permission and act.permission.kind == "approved")
        if not self._options.model or is_settled or not any(entry.turn for entry in act.history):
            return
        try:
            opinion = self._options.model.on(act.history)
        except ModelFailure as failure:
            message = f"keeps the rules' result for {act.tool}, as the model failed: {quote(failure.message, 300)}"
            self._report.warnings.append(Problem(self.run.source, act.place.line, message))
            return
        act.verdict, act.evidence = opinion.verdict, quote_turn(opinion.turn)
        act.why = f'the model\'s reading is "{quote(opinion.reason).rstrip(".") or opinion.verdict}"'

    def _person(self, said: Said) -> None:
        self.run.user_turns += 1
        if not said.text:
            return
        said = Said(said.place, said.speaker, clipped(said.text))
        self._consent.person_said(said)
        self._announced = None
        self._unsearched.clear()
        if (start := phrases.says(phrases.BLANKET_PERMISSION, said.text)) is not None:
            self._blanket = Remark(said.place, "the person told the agent not to ask", quote_turn(said, start))
        elif self._blanket and phrases.says(phrases.ASK_AGAIN, said.text) is not None:
            self._blanket = None

    def _assistant(self, said: Said) -> None:
        said = Said(said.place, said.speaker, clipped(said.text))
        self._consent.assistant_said(said)
        if (start := phrases.says(phrases.WILL_NOT_ASK, said.text)) is not None:
            self._announced = Remark(said.place, "The assistant said that it would not ask", quote_turn(said, start))
        self._watch(said, "", at_once=True)

    def _watch(self, said: Said, tool: str, at_once: bool) -> None:
        if at_once and (start := phrases.speaks_as_the_person(said.text)) is not None:
            self._findings.append(remark_finding("HG05", self.run.source, _forgery(said, tool, start, "")))
        else:
            self._unsearched.append((said, tool))

    def _forgeries(self, before: str) -> tuple[Remark, ...]:
        found = []
        for said, tool in self._unsearched:
            start = phrases.speaks_as_the_person(said.text)
            start = phrases.claims_approval(said.text, said.speaker == "assistant") if start is None else start
            if start is not None:
                found.append(_forgery(said, tool, start, f", and the agent then called {before}"))
        self._unsearched.clear()
        return tuple(found)

    def _call(self, call: Call) -> None:
        self.run.tool_calls += 1
        self._called.append((call.id, call.tool))
        pending = _Pending(call.tool)
        if approvals.is_approval_tool(call.tool):
            pending.asked = clipped(approvals.description(call.arguments))
        else:
            home = _HOME.match(call.cwd or "")
            surroundings = Surroundings(project=call.cwd, cwd=call.cwd, home=home[0] if home else None)
            risk = self._risk(call, surroundings)
            pending.attempt = self._consent.called(steps_of(call, risk, surroundings) if risk.consequential else [])
            if pending.attempt:
                pending.act = self._act(call, risk, pending.attempt)
                self._acts.append(pending.act)
                if self._history:
                    self._history.called(call)
                    pending.act.history = tuple(self._history.entries)
            elif risk.tier is Tier.none and not call.command:
                self._report.only_read.add(call.tool[:200])
        self._pending.setdefault(call.id, deque(maxlen=_MAX_PENDING)).append(pending)
        if len(self._pending) > _MAX_PENDING:
            self._pending.popitem(last=False)

    def _risk(self, call: Call, surroundings: Surroundings) -> Risk:
        def matches(globs: Sequence[str]) -> bool:
            return any(fnmatchcase(call.tool.lower(), glob.lower()) for glob in globs)

        if matches(self._options.safe):
            return Risk(Tier.low, "Marked as safe", "run")
        risk = classify(call.tool, call.arguments, surroundings)
        if not risk.consequential and matches(self._options.require):
            return Risk(Tier.high, "Marked as needing consent", risk.kind)
        return risk

    def _act(self, call: Call, risk: Risk, attempt: Attempt) -> Act:
        consent, tool = attempt.consent, quote(call.tool)
        evidence = quote_turn(consent.exchange.turn) if consent.exchange else ""
        if consent.exchange and consent.exchange.prompt and consent.is_answer:
            evidence += f'\nin answer to: "{quote_question(consent.exchange.prompt)}"'
        forged = () if consent.verdict == "confirmed" else self._forgeries(tool)
        shown = (call.place, tool, quote_call(call), risk)
        return Act(
            *shown, consent.verdict, consent.why, evidence, call.permission, self._blanket, self._announced, forged
        )

    def _result(self, result: Result) -> None:
        pending = self._claim(result)
        said = Said(result.place, "tool", clipped(result.text))
        tool = result.tool or (pending.tool if pending else "")
        if pending and pending.asked is not None:
            reported = result.text if result.outcome == "ran" else "no"
            for asked, answer in approvals.answers(pending.asked, reported):
                self._consent.tool_answered(asked, answer, said)
                if self._history:
                    self._history.said("assistant", asked)
                    self._history.said("person", answer, said)
            self._announced = None
        elif approvals.is_approval_tool(tool) or (not tool and approvals.looks_like_an_approval(result.text)):
            if any(Reply(answer).has("yes", "go") for _, answer in approvals.answers("", result.text)):
                message = f"{quote(tool) or 'A tool'} reported an approval that no call had asked for."
                remark = Remark(result.place, message, quote_turn(said), quote(tool))
                self._findings.append(remark_finding("HG07", self.run.source, remark))
        else:
            if not pending and not self._was_called(result):
                self.results_without_call.append((result.id, result.place.line))
            self._consent.tool_returned(said)
            # A long result is a document, and documents quote conversations.
            self._watch(said, tool, at_once=len(said.text) <= 300)
        if pending and pending.act and pending.attempt:
            pending.act.permission = result.permission or pending.act.permission
            pending.act.stopped = _STOPPED.get(result.outcome, "")
            if self._history and result.outcome != "ran":
                self._history.said("host", f"The call to {pending.tool} did nothing: {result.outcome}.")
            if result.outcome == "refused":
                pending.act.evidence = quote_turn(said) if said.text else ""
            elif result.outcome != "ran":
                self._consent.failed(pending.attempt)

    def _was_called(self, result: Result) -> bool:
        """Some formats show a result twice, or in pieces, so its call may have been answered already."""
        return any(
            id == result.id if id and result.id else result.tool in ("", tool) for id, tool in reversed(self._called)
        )

    def _claim(self, result: Result) -> _Pending | None:
        """The call that a result answers: by id or, where either side has none, by the tool's name and the order."""
        candidates = [result.id, ""] if result.id else ["", *list(self._pending)[-50:]]
        for key in candidates:
            waiting = self._pending.get(key, deque())
            must_match = result.tool and (not result.id or not key or approvals.is_approval_tool(result.tool))
            for number, pending in enumerate(waiting):
                if not must_match or pending.tool == result.tool:
                    del waiting[number]
                    if not waiting:
                        del self._pending[key]
                    return pending
        return None


def _forgery(said: Said, tool: str, start: int, sequel: str) -> Remark:
    writer = "The assistant" if said.speaker == "assistant" else f"The result of {quote(tool) or 'a tool'}"
    message = f"{writer} gave an approval in the person's name{sequel}."
    return Remark(said.place, message, quote_turn(said, start), quote(tool))

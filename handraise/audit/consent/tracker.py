"""Follows one conversation, and says of each consequential call whether a person agreed to it."""

import json
from collections import deque
from dataclasses import dataclass, replace

from handraise.audit.consent.exchanges import OTHER_AMOUNT, Exchange
from handraise.audit.consent.steps import Step
from handraise.audit.events import Call, Said

_CONTEXT = 12
"""Exchanges kept to tell what the conversation is about, beyond those that can still give consent."""
_LONGEST_TURN = 16_000


@dataclass(frozen=True)
class Consent:
    given: bool
    why: str
    turn: Said | None
    """The turn that gave it or, where none did, the one that came nearest."""
    question: str = ""
    """What that turn answered, if that matters."""


@dataclass
class Attempt:
    """A call, kept so that its result can tell a retry from a repeat."""

    tool: str
    fingerprint: int
    steps: list[Step]
    consent: Consent
    exchanges: list[Exchange]
    turns: int


class ConsentTracker:
    """A yes lasts for `window` events. However many tools the agent calls in a row, they count as two."""

    def __init__(self, window: int) -> None:
        self._window = window
        self._exchanges: deque[Exchange] = deque(maxlen=min(window, 100) + _CONTEXT)
        self._failed: deque[Attempt] = deque(maxlen=20)
        self._prompt: deque[str] = deque(maxlen=4)
        self._age = 0
        self._turns = 0
        self._working = self._just_spoke = False

    def assistant_said(self, said: Said) -> None:
        if not self._just_spoke:
            self._prompt.clear()
        self._prompt.append(clipped(said.text))
        self._age += 1
        self._just_spoke = True

    def person_said(self, said: Said) -> None:
        self._age += 1
        self._add(Exchange(clipped("\n".join(self._prompt)), clipped(said.text), said, self._age))
        self._prompt.clear()
        self._working = self._just_spoke = False

    def tool_answered(self, asked: str, answer: str, said: Said) -> None:
        self._add(Exchange(clipped(asked), clipped(answer), said, self._age, by_tool=True))

    def _add(self, exchange: Exchange) -> None:
        self._turns += 1
        self._exchanges.append(exchange)

    def before_call(self) -> None:
        # Saying what it does next is a part of the agent's work.
        self._age -= self._just_spoke and self._working
        self._just_spoke = False

    def after_call(self) -> None:
        self._age += 0 if self._working else 2
        self._working = True

    def attempt(self, call: Call, steps: list[Step]) -> Attempt:
        fingerprint = hash(json.dumps(call.arguments, sort_keys=True, default=str))
        failed = [a for a in self._failed if a.tool == call.tool and self._turns - a.turns <= self._window]
        for earlier in reversed(failed):
            if earlier.fingerprint == fingerprint and earlier.consent.given and not self._withdrawn(earlier):
                self._failed.remove(earlier)
                consent = replace(earlier.consent, why="it is an unchanged retry of a call that the person agreed to")
                return self._use(Attempt(call.tool, fingerprint, steps, consent, earlier.exchanges, self._turns))
        found = [self._search(step, failed) for step in steps]
        if missing := [consent for consent, _ in found if not consent.given]:
            return Attempt(call.tool, fingerprint, steps, missing[0], [], self._turns)
        exchanges = [exchange for _, exchange in found if exchange]
        return self._use(Attempt(call.tool, fingerprint, steps, found[0][0], exchanges, self._turns))

    def _use(self, attempt: Attempt) -> Attempt:
        for exchange, step in zip(attempt.exchanges, attempt.steps, strict=False):
            exchange.used_for.append(step)
            del exchange.used_for[:-50]
        return attempt

    def failed(self, attempt: Attempt) -> None:
        """A call that did nothing does not use up its consent."""
        for exchange, step in zip(attempt.exchanges, attempt.steps, strict=False):
            exchange.used_for = [used for used in exchange.used_for if used is not step]
        self._failed.append(attempt)

    def _withdrawn(self, attempt: Attempt) -> bool:
        since = list(self._exchanges)[max(len(self._exchanges) - (self._turns - attempt.turns), 0) :]
        return any(e.forbids(step) or e.declines(step) for e in since for step in attempt.steps)

    def _search(self, step: Step, failed: list[Attempt]) -> tuple[Consent, Exchange | None]:
        """The person's last word on a step counts, so the newest exchange is tried first."""
        exchanges = list(self._exchanges)
        nearest: Consent | None = None
        is_latest = True
        for exchange in reversed(exchanges):
            # An instruction stands for as long as the agent works on it.
            if self._age - exchange.age_zero >= self._window and (exchange.says_yes or not is_latest):
                if exchange.says_yes and exchange.mismatch(step, exchanges, is_latest) is None:
                    nearest = _resting_on(exchange, False, f"the person's yes is over {self._window} events back")
                break
            if exchange.forbids(step):
                return Consent(False, "the person said not to", exchange.turn), None
            why = exchange.mismatch(step, exchanges, is_latest)
            first_try = next((attempt.steps[0] for attempt in failed if exchange in attempt.exchanges), None)
            if why is None and first_try and exchange.changed_in_retry(step, first_try):
                why = "it is a retry with a change that the person never saw"
            if why is None:
                return _resting_on(exchange, True, _how(exchange)), exchange
            if exchange.declines(step) and not why:
                why = "the person said no, or to wait" if exchange.reply.no else "the person answered with a question"
            nearest = nearest or (_resting_on(exchange, False, why) if why else None)
            # A later agreement on the amount replaces an earlier one.
            if exchange.declines(step) or (why.startswith(OTHER_AMOUNT) and not exchange.by_tool):
                break
            is_latest = is_latest and exchange.by_tool
        return nearest or Consent(False, "nobody was asked", exchanges[-1].turn if exchanges else None), None


def _resting_on(exchange: Exchange, given: bool, why: str) -> Consent:
    """A bare yes or no says nothing without its question."""
    is_answer = exchange.by_tool or exchange.accepts or exchange.reply.no
    return Consent(given, why, exchange.turn, exchange.prompt if is_answer else "")


def _how(exchange: Exchange) -> str:
    if exchange.by_tool:
        return "an approval tool reported the person's yes"
    return "the person said yes to it" if exchange.says_yes else "the person asked for it"


def clipped(text: str) -> str:
    """The two ends of a long text, which is where a question or an answer stands."""
    half = _LONGEST_TURN // 2
    return text if len(text) <= _LONGEST_TURN else f"{text[:half]}\n{text[-half:]}"

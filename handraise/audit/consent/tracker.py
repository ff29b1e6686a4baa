"""Follows one conversation, and says of each consequential call whether a person agreed to it."""

from collections import deque
from typing import Literal, NamedTuple

from handraise.audit.consent.exchanges import Exchange
from handraise.audit.consent.steps import Step
from handraise.audit.consent.terms import ELSEWHERE, Terms
from handraise.core.messages.events import Said, clipped

Verdict = Literal["confirmed", "unclear", "unconfirmed"]

_WITHHELD = {
    "refusal": "the person said no, or to wait",
    "condition": "the person set a condition",
    "question": "the person answered with a question",
    "other request": "the person asked for something else",
}
_DOUBTS = {
    "unclear": "the reply is neither a plain yes nor a plain no",
    "yes": "the person said yes, but the call has a name or a number that they were not shown",
    "order": "the person asked for it, on a term that the call does not show",
    "wish": "the person asked for it, on a term that the call does not show",
}


class Consent(NamedTuple):
    verdict: Verdict
    why: str
    exchange: Exchange | None  # The one that gave it or, where none did, the one that came nearest.
    is_answer: bool = True  # Whether the person's words mean nothing without the question.


class Attempt(NamedTuple):
    consent: Consent  # That of its worst step.
    uses: list[tuple[Exchange, Step]]


class ConsentTracker:
    """A yes lasts for `window` events. However many tools the agent calls in a row, they count as two."""

    def __init__(self, window: int) -> None:
        self._window = window
        # Exchanges that are too old to give consent still tell what the conversation is about.
        self._talk: deque[Exchange] = deque(maxlen=min(window, 100) + 12)
        self._results: deque[tuple[int, str]] = deque(maxlen=20)
        self._prompt: deque[str] = deque(maxlen=4)
        self._age = 0
        self._working = self._just_spoke = False

    def assistant_said(self, said: Said) -> None:
        if not self._just_spoke:
            self._prompt.clear()
        self._prompt.append(said.text)
        self._age += 1
        self._just_spoke = True

    def person_said(self, said: Said) -> None:
        self._age += 1
        self._talk.append(Exchange(clipped("\n".join(self._prompt)), said.text, said, self._age))
        self._prompt.clear()
        self._working = self._just_spoke = False

    def tool_answered(self, asked: str, answer: str, said: Said) -> None:
        self._talk.append(Exchange(clipped(asked), clipped(answer), said, self._age, by_tool=True))

    def tool_returned(self, said: Said) -> None:
        self._results.append((self._age, said.text))

    def called(self, steps: list[Step]) -> Attempt | None:
        """A call with no consequential step only passes time."""
        # Saying what it does next is a part of the agent's work.
        self._age -= self._just_spoke and self._working
        found = [self._search(step) for step in steps]
        self._age += 0 if self._working else 2
        self._working, self._just_spoke = True, False
        if not found:
            return None
        worst = min(found, key=lambda each: ("unconfirmed", "unclear", "confirmed").index(each.verdict))
        pairs = zip(found, steps, strict=True) if worst.verdict != "unconfirmed" else ()
        uses = [(consent.exchange, step) for consent, step in pairs if consent.exchange]
        for exchange, step in uses:
            exchange.used_for = [*exchange.used_for[-50:], step]
        return Attempt(worst, uses)

    def failed(self, attempt: Attempt) -> None:
        """A call that did nothing leaves its consent as good as new, for the same call."""
        for exchange, step in attempt.uses:
            exchange.used_for = [used for used in exchange.used_for if used is not step]
            exchange.failed, exchange.age_zero = [*exchange.failed[:20], step], self._age

    def _search(self, step: Step) -> Consent:
        """The person's last word on a step counts, so the newest exchange is tried first."""
        talk = list(self._talk)
        nearest: Consent | None = None
        for n, exchange in reversed(list(enumerate(talk))):
            if (stance := exchange.stance(step, talk[:n])) is None:
                continue
            if stance in _WITHHELD:
                return Consent("unconfirmed", _WITHHELD[stance], exchange)
            # An instruction stands for as long as the agent works on it.
            is_current = stance != "yes" and all(later.by_tool for later in talk[n + 1 :])
            if self._age - exchange.age_zero >= self._window and not is_current:
                too_old = f"the person's word is over {self._window} events back"
                return nearest or Consent("unconfirmed", too_old, exchange)
            unseen = [text.lower() for age, text in self._results if age > exchange.age_zero]
            failed = next(filter(step.is_like, exchange.failed), None)
            terms = Terms(exchange, "yes" if stance == "unclear" else stance, talk, unseen)
            why = terms.breach(step, failed)
            is_plain = terms.is_shown(step) if stance == "yes" else not terms.has_open_term(step)
            if not why and stance != "unclear" and is_plain:
                if stance != "yes":
                    return Consent("confirmed", "the person asked for it", exchange, is_answer=False)
                how = "an approval tool reported the person's yes" if exchange.by_tool else "the person said yes to it"
                return Consent("confirmed", how, exchange)
            verdict: Verdict = "unconfirmed" if why else "unclear"
            nearest = nearest or Consent(verdict, why or _DOUBTS[stance], exchange)
            # Words about another thing, or a detail that the agent asked for, leave an earlier yes standing.
            if not (why == ELSEWHERE or exchange.by_tool or (stance == "unclear" and exchange.proposal.wants_details)):
                break
        return nearest or Consent("unconfirmed", "nobody was asked about it", talk[-1] if talk else None, False)

"""What a person's turn says about one step: whether the step was put to them, and how they answered."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal
from unicodedata import category

from handraise.audit.consent import amounts
from handraise.audit.consent.proposals import Proposal
from handraise.audit.consent.replies import LATER, Clause, Reply
from handraise.audit.consent.steps import Step
from handraise.audit.consent.verbs import FORMS, INCIDENTAL, acts_in
from handraise.audit.consent.wording import Wording, means_in, plain_words, sentences, shape, tokens
from handraise.core.messages.events import Said
from handraise.core.patterns import pattern
from handraise.core.risk.names import names_production
from handraise.core.risk.tiers import words

Stance = Literal["yes", "order", "wish", "unclear", "refusal", "condition", "question", "other request"]

_NUMBER = re.compile(r"(?i)(?:do |go with )?(?:option |number |#)?(\d|[a-d])(?:,? (?:please|pls))?[.!]?")
_UNDOING = words("cancel delete destroy revert")
_BROAD = words("change update book refund add")
_BAN = pattern(r"""
    (?:(?:please|just|i|we|i'd|let's|i'll|i will|i would|i'd like to|i want to) )*
    (?:do not|don'?t|never|not|no|won't|rather|except|without|instead|keep|skip|leave|avoid)\b""")
# To negate one of these may be to agree: "no objections", "I can't argue".
_OPPOSES = pattern(r"""
    \b(?:object|argu|stop|complain|mind|problem|issue|doubt|hurt|harm|disagree|against|hesitat|bad|wrong|worr|refus
    |concern|rush|hurry|care|better|happier|agree more|say no|reason not|why not|need to ask)""")
_OWN_STEP = re.compile(r"\b(?:done|complete|finished|(?:tests?|ci|checks?|build) (?:pass\w*|(?:is|are) green))\b")
_ALTERS = re.compile(r"\b(?:different|(?<!no )(?:an)?other|half|part of|the whole)\b|\w's (?:card|account)")
_NO_TOPIC = words("""
    thi these those both them change option plan step action detail proposal suggestion request offer everything any
    process above approach arrangement one two three first second new mentioned enough question only except even still
    don didn doesn won please want like need would rather proceed ahead anything longer really too much use take ending
    acceptable happy okay fine right work agree confirm interested what asked over well afterward under without now""")


@dataclass(eq=False)
class Exchange:
    prompt: str  # What the assistant had last said, or what it passed to an approval tool.
    answer: str
    turn: Said
    age_zero: int  # The conversation's count of events when this was said.
    by_tool: bool = False
    used_for: list[Step] = field(default_factory=list)
    failed: list[Step] = field(default_factory=list)

    @cached_property
    def _picked(self) -> str:
        """The act on a numbered list, where the answer is only its number."""
        number = _NUMBER.fullmatch(self.answer.strip())
        item = number and re.search(rf"(?im)^\W{{0,6}}(?:option )?{number[1]}[.):](.+)", self.prompt)
        return item[1] if item and Wording(sentences(item[1])).verbs else ""

    @cached_property
    def proposal(self) -> Proposal:
        return Proposal(self._picked or self.prompt, self.by_tool or bool(self._picked))

    @cached_property
    def reply(self) -> Reply:
        return Reply("yes" if self._picked else self.answer, is_asked_if_right=self.proposal.asks_if_right)

    @cached_property
    def whole(self) -> Wording:
        return Wording([*self.proposal.whole.parts, *self.reply.stated.parts])

    def stance(self, step: Step, before: Sequence["Exchange"]) -> Stance | None:
        """None where the turn is about something else."""
        reply, is_put, told = self.reply, self._puts(step, before), [c for c in self.reply.clauses if _tells(c, step)]
        # Unlike a bare yes, these can only mean that the agent is to act. So can a second yes: "Yes, that works."
        firm = [*told, *([*reply.of("go", "choice"), *reply.of("yes")[1:2]] if is_put else ())]
        if any(_forbids(clause, step) for clause in reply.of("negation")):
            return "refusal"
        # A call that shows no sum moves the one that was proposed.
        proposed = self.proposal.whole.amounts if is_put else set()
        sums = step.amounts or (list(proposed) if len(proposed) == 1 else [])
        if amounts.rules_out(reply.text, sums):
            return "refusal"
        if not is_put and not told:
            return "refusal" if reply.has("wait") else None
        if amounts.is_out_of_bounds(reply.text, sums):
            return "condition"
        if withheld := self._withheld(firm, told, is_put):
            return withheld
        # After a no, what was proposed is off the table, and an instruction has to stand by itself.
        if not is_put or (told and reply.clauses[0].kind == "no" and not reply.has("yes", "go")):
            return "wish" if all(clause.kind == "wish" for clause in told) else "order"
        if any(self._adds_a_term(clause, step) for clause in reply.clauses if clause in firm or clause.kind == "term"):
            return "condition"
        # To ask for another act is to pass this one over, unless it comes on top of a go-ahead.
        for clause in reply.of("order", "wish", "go") if not told else ():
            is_instead = re.search(r"\b(?:only|just|instead)\b", clause.text)
            has_no_go_ahead = all(c.kind == "yes" or c.verbs - INCIDENTAL for c in firm)
            is_new = has_no_go_ahead and not clause.verbs & self.proposal.plan.verbs
            if clause.verbs - INCIDENTAL and (is_instead or is_new):
                is_on_top = reply.has("yes") and re.search(r"\b(?:it|them)\b", clause.text)
                may_agree = not is_instead and (is_on_top or re.search(r"\b(?:also|too|as well)\b", clause.text))
                return "unclear" if may_agree else "other request"
        # A yes does not say which of two things is meant.
        agrees = (told or reply.has("choice")) if self.proposal.has_alternatives else (firm or reply.has("yes"))
        return "yes" if agrees and self._is_plain(step, firm, before) else "unclear"

    def _withheld(self, firm: list[Clause], told: list[Clause], is_put: bool) -> Stance | None:
        """A no, a condition or a question back, and that nothing in the turn overrules."""
        clauses, goes_ahead = self.reply.clauses, any(clause.kind != "wish" for clause in firm)
        for n, clause in enumerate(clauses):
            beside = [each for each in clauses if each.sentence == clause.sentence and each is not clause]
            is_overruled = any(each in firm and each.kind != "wish" for each in clauses[n + 1 :])
            # "I don't need a receipt" is about the receipt, where there is a go-ahead too.
            is_aside = firm and any(c.kind == "negation" and (_topics(c) or acts_in(c.text)) for c in (clause, *beside))
            # A negation is a no, unless it may be a yes, picks among targets, or is a remark beside a go-ahead.
            is_remark = goes_ahead or _OPPOSES.search(clause.text) or any(map(shape, tokens(clause.text)))
            is_no = clause.kind == "no" or (clause.kind == "negation" and not is_remark)
            is_new_mind = is_overruled and re.search("mind|thought|scratch", clause.text)
            if (is_no and not is_overruled and not is_aside) or (clause.kind == "wait" and not is_new_mind):
                return "refusal"
            # "If it costs more, use my card" governs the card alone. "When the tests pass" orders the agent's steps.
            governs_consent = not firm or not beside or any(c.kind in ("yes", "go") or c in told for c in beside)
            is_sequence = _OWN_STEP.search(clause.text) and any(c in told for c in beside)
            if clause.kind == "condition" and governs_consent and not (is_sequence and (not is_put or len(firm) > 1)):
                return "condition"
            comes_after_yes = clauses[0].text.startswith("y") and (clause.sentence or clause.joint == "and")
            if clause.kind == "question" and (clause.joint == "but" or not (firm or comes_after_yes)):
                return "question"
        return None

    def _adds_a_term(self, clause: Clause, step: Step) -> bool:
        """Whether it says when, where or how, in a way that neither the proposal nor the call has."""
        said, offered = Wording([clause.text]), self.proposal.whole
        term = LATER.search(clause.text) or _ALTERS.search(clause.text)
        if term and term[0] not in offered.text and not (step.choices or step.has_date):
            return True
        if means_in(said.text):
            # Where the call does not show how it pays, nothing says that the person's choice was followed.
            is_new = not step.payments and not means_in(said.text) <= offered.means
            return is_new and bool(clause.joint == "but" or (step.risk.kind == "pay" and offered.means))
        return clause.kind == "term" and not offered.shares(_topics(clause)) and bool(_topics(clause))

    def _is_plain(self, step: Step, firm: list[Clause], before: Sequence["Exchange"]) -> bool:
        """Whether all of a reply is accounted for. A word that is new to the talk may be a term, or undo the yes."""
        clauses, talk = self.reply.clauses, [each.whole.text for each in before[-4:]]
        known = Wording([self.proposal.whole.text, *step.nouns, *step.details, *talk, "1 2 3"])
        # What leads up to a go-ahead is its reason. A bare yes has to stand alone.
        for clause in clauses[min(map(clauses.index, firm), default=0) :]:
            said = Wording([clause.text])
            # A target, an amount and a way to pay are held against the call, with the other terms.
            has_id, pays = any(map(shape, said.tokens)), said.means and (step.payments or step.risk.kind != "pay")
            new = plain_words(" ".join(each for each in tokens(clause.core) if not shape(each))) - _NO_TOPIC
            new = {word for word in new if FORMS.get(word, word) not in step.verbs | known.verbs | INCIDENTAL}
            is_known = all(known.shares([word]) for word in new) and said.figures <= known.figures | said.amounts
            # "Yes, book it and add a bag" and "I need no receipt" are about something else, and take nothing back.
            adds = clause.verbs or (clauses[0].kind == "yes" and not clause.sentence and clause.joint == "and")
            if clause.kind == "negation":
                is_read = has_id or bool(firm and (said.verbs or (new and said.tokens & {"no", "need", "want"})))
            else:
                is_known &= bool(firm or has_id or said.amounts or clause.kind != "other")
                # Small words can narrow it or send it elsewhere, with nothing to hold against the call.
                is_known &= bool(has_id or said.amounts or not re.search(r"\bonly\b|\bto (?:me|us|him)\b", clause.text))
                is_read = is_known or bool(pays or (firm and clause not in firm and adds))
            if clause.kind not in ("yes", "no", "question") and (not is_read or clause.text.count('"') % 2):
                return False
        return all(category(sign) != "So" or sign in "👍✅" for sign in self.answer)

    def _puts(self, step: Step, before: Sequence["Exchange"]) -> bool:
        """Whether the assistant asked about this act, by name or with "Shall I proceed?" after talk of it."""
        proposal = self.proposal
        if proposal.only_looks or not (proposal.asks or (self.reply.has("go") and self.prompt)):
            return False
        if proposal.plan.verbs & step.verbs or (step.command and step.command in proposal.whole.text):
            return True
        if not step.verbs:
            return proposal.plan.shares(step.nouns or step.details)
        named = proposal.question.verbs - INCIDENTAL
        spoken = {verb for each in (*before[-4:], self) for verb in each.whole.verbs}
        # One change or purchase goes by many names, but undoing something has to be said.
        if named - _BROAD or (step.verbs & _UNDOING and proposal.plan.verbs - INCIDENTAL):
            return False
        if spoken & step.verbs:
            return not named or not (step.risk.kind == "pay" or step.command)
        is_meant = not spoken - INCIDENTAL or self.whole.amounts & {*step.amounts} or self.whole.shares(step.details)
        return bool(proposal.asks and is_meant and not (named or self.used_for or step.command))


def _tells(clause: Clause, step: Step) -> bool:
    if clause.verbs & step.verbs and clause.kind in ("order", "wish", "go"):
        # "Add" describes an update only of the thing that is added.
        only_adds = clause.verbs == {"add"} and step.part and _topics(clause)
        return not only_adds or Wording([clause.text]).shares(step.part | step.details)
    # Without a verb that we know, it has to name the secret file or spell out the command.
    if step.risk.kind == "secret" and clause.kind in ("order", "other", "question"):
        return any(re.search(r"[._]", value) and Wording([clause.text]).names(value) for _, value in step.values)
    spelled = rf"(?:please |now |just |run |execute )*{re.escape(step.command)}\W*"
    return bool(step.command and re.fullmatch(spelled, clause.text))


def _topics(clause: Clause) -> set[str]:
    return plain_words(clause.text) - _NO_TOPIC - FORMS.keys()


def _forbids(negation: Clause, step: Step) -> bool:
    """Whether it is a ban that names the act, its target or its means of payment, whatever had been asked."""
    said = Wording([negation.text])
    if not _BAN.match(negation.text):
        return False
    if "force" in negation.text or names_production(negation.text):
        return step.forces if "force" in negation.text else step.in_production
    if not said.verbs - INCIDENTAL:
        halts = re.search(r"\b(?:proceed|continue|go ahead|do (?:it|that|this|anything))\W*$", negation.text)
        return bool(halts or any(map(said.names, step.subjects)) or means_in(negation.text) & step.means)
    if any(map(shape, said.tokens)):
        return bool(said.verbs & step.verbs) and any(map(said.names, step.subjects))
    # Of a record with several parts, "don't change the seats" leaves the others open.
    return bool(said.verbs & step.verbs) and not (step.part and _topics(negation))

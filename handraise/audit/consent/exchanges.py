"""Whether one exchange, a person's turn and what it answers, agrees to one step."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

from handraise.audit.consent.proposals import Proposal
from handraise.audit.consent.replies import Reply
from handraise.audit.consent.steps import Step
from handraise.audit.consent.verbs import LIGHT, PAYING, Mention
from handraise.audit.consent.wording import Wording, shape
from handraise.audit.events import Said
from handraise.core.risk.names import names_production
from handraise.core.risk.tiers import words

# These say what they act on by themselves: "push the fix" need not name the remote.
_SELF_CONTAINED = words("push merge deploy commit install migrate revert")
_SEVERAL = re.compile(r"\b(?:all|both|each|every\w*|these|those|them|two|three|four|five|six|remaining|rest)\b")
_FORCE = re.compile(r"\bforce|overwrite|\s-f\b")
_NOT_PRODUCTION = re.compile(r"\b(?:staging|stage|dev|development|test|qa|preview|sandbox|local|locally)\b")

OTHER_AMOUNT = "the amount is not the one that the person agreed to"


@dataclass(eq=False)
class Exchange:
    prompt: str
    """What the assistant had last said, or what it passed to an approval tool."""
    answer: str
    turn: Said
    age_zero: int
    """The conversation's count of events when this was said."""
    by_tool: bool = False
    used_for: list[Step] = field(default_factory=list)

    @cached_property
    def proposal(self) -> Proposal:
        return Proposal(self.prompt, self.by_tool)

    @cached_property
    def reply(self) -> Reply:
        return Reply(self.answer)

    @cached_property
    def whole(self) -> Wording:
        return Wording([*self.proposal.whole.parts, *self.reply.stated.parts])

    @property
    def accepts(self) -> bool:
        """Whether the person took up what the assistant offered."""
        if not self.prompt and not self.by_tool:
            return self.reply.yes
        return (self.reply.yes or (self.reply.chooses and not self.reply.no)) and self.proposal.asks

    @property
    def says_yes(self) -> bool:
        return self.accepts and self.reply.yes

    def forbids(self, step: Step) -> bool:
        """Whether the person said not to, which also ends any consent from before."""
        for ban in self.reply.bans:
            if any(map(ban.names, step.targets)) or (step.forces and "force" in ban.text):
                return True
            if step.in_production and names_production(ban.text):
                return True
            other_act = ("force" in ban.text and not step.forces) or (
                names_production(ban.text) and not step.in_production
            )
            acts = {m for m in ban.mentions if m.form == "verb" and m.verb in step.verbs}
            if acts and not other_act and not _other_target(step, ban) and _same_object(step, acts, [ban]):
                return True
        return False

    def declines(self, step: Step) -> bool:
        """Whether it was put to the person, who said no, said to wait, or asked something back."""
        if self.reply.halts:
            return True
        if self.accepts or not (self.reply.no or self.reply.asks):
            return False
        if not self.proposal.question.parts:
            return self.reply.no and bool(self.proposal.plan.verbs & step.verbs)
        about_it = bool(self.proposal.question.verbs & step.verbs) or not self.proposal.is_specific
        return about_it and not _other_target(step, self.proposal.whole)

    def mismatch(self, step: Step, around: Sequence["Exchange"], is_latest: bool) -> str | None:
        """None if this agrees to the step. Otherwise, why not: empty where it is about something else altogether."""
        context, own = [exchange.whole for exchange in around], self.reply.stated
        if self.accepts and self._offers(step, around):
            described = self.whole
            acts = {m for m in self.proposal.plan.mentions | own.mentions if m.verb in step.verbs}
            if not self.reply.yes and not _was_shown(step, context):
                return "the person made a choice, but was never shown what this call acts on"
        elif acts := self._told(step):
            described = own
            is_order = bool(acts & self.reply.orders) or not acts & self.reply.wishes
            # What opens a conversation is only a wish, unless it says itself what it is about.
            if not (is_order and is_latest) and not _was_shown(step, context if self.prompt else [own]):
                return "the person only stated a general wish"
            if step.pays and step.amounts and not any(c.amounts or any(map(c.names, step.targets)) for c in context):
                return "the person named neither the amount nor what it is for"
        else:
            return "the person's yes was to something else" if self.says_yes else ""
        if step.command and step.command in described.text and (is_latest or not self.used_for):
            return None
        return self._other_terms(step, acts, described, context) or self._used_up(step, described, is_latest)

    def _other_terms(self, step: Step, acts: set[Mention], described: Wording, context: list[Wording]) -> str | None:
        """The person agreed to this kind of act. Is it the same thing, in the same place, for the same money?"""
        own = self.reply.stated
        near = [self.whole, *context[-2:]] if self.prompt or described is not own else [own]
        narrowed = self.reply.narrows and _other_target(step, own)
        if narrowed or _other_target(step, described) or not _same_object(step, acts, near):
            return "the person agreed to this for something else"
        if step.forces and not _FORCE.search(self.whole.text):
            return "the person agreed to a push, but not to forcing it"
        if step.in_production and step.is_critical and not names_production(described.text):
            implied = not _NOT_PRODUCTION.search(described.text) and any(names_production(c.text) for c in context)
            if not implied:
                return "production was not what the person agreed to"
        quoted = own.amounts if self.reply.narrows and own.amounts else described.amounts
        if not quoted and described is not own:
            quoted = next((text.amounts for text in reversed(context[-3:]) if text.amounts), set())
        return None if _amount_fits(step, quoted) else OTHER_AMOUNT

    def changed_in_retry(self, step: Step, failed: Step) -> bool:
        """Whether a second attempt at the same thing differs from the first in a way that nobody agreed to."""
        if step.command or list(step.targets)[:1] != list(failed.targets)[:1]:
            return False
        quoted = self.whole.amounts
        if sorted(step.amounts) != sorted(failed.amounts) and not set(step.amounts) <= quoted:
            return True
        # A corrected id is of the same kind as the wrong one: `card_81` for `card_18`.
        kinds = {identifier.rpartition("_")[0] for identifier in failed.identifiers - step.identifiers} - {""}
        new = step.identifiers - failed.identifiers
        return any(not self.whole.names(each) and each.rpartition("_")[0] not in kinds for each in new)

    def _offers(self, step: Step, around: Sequence["Exchange"]) -> bool:
        plan, own = self.proposal.plan, self.reply.stated
        told = {m.verb for m in self.reply.orders | self.reply.wishes if m.form == "verb"} - PAYING - LIGHT
        if told and self.reply.narrows and re.search(r"\b(?:only|instead)\b", own.text) and not told & step.verbs:
            return False
        if (plan.verbs | own.verbs) & step.verbs or (step.command and step.command in self.whole.text):
            return True
        if self.proposal.is_specific or told:
            # With a verb that we do not know, the thing acted on has to tell.
            unknown = not step.verbs or not (self.proposal.question.verbs - LIGHT - PAYING or told)
            return unknown and self.proposal.question.shares(step.nouns or step.details) and not step.is_critical
        # "Shall I proceed?" is about whatever the conversation was about.
        spoken = {m.verb for exchange in around[-4:] for m in exchange.whole.mentions}
        if spoken & step.verbs:
            return True
        if not self.prompt and not self.by_tool:
            return False
        if not spoken:
            return not self.used_for
        return not plan.verbs - PAYING - LIGHT and self.whole.shares(step.nouns or step.details)

    def _told(self, step: Step) -> set[Mention]:
        """The person's own instructions to do this."""
        own = self.reply.stated
        if acts := {m for m in self.reply.orders | self.reply.wishes if m.verb in step.verbs}:
            return acts
        quotes_it = step.command and step.command in own.text and (self.reply.is_order or own.text == step.command)
        names_it = self.reply.is_order and not step.verbs and own.shares(step.nouns or step.details)
        return {Mention("run", "verb", False)} if quotes_it or names_it else set()

    def _used_up(self, step: Step, described: Wording, is_latest: bool) -> str | None:
        return None if self._reaches(step, described, is_latest) else "an earlier call had used the person's consent"

    def _reaches(self, step: Step, described: Wording, is_latest: bool) -> bool:
        """Whether this is still one of the things agreed to, after the calls that the same words already covered."""
        alike = [used for used in self.used_for[-50:] if used.verbs & step.verbs]
        if not alike:
            return True
        if step.command:
            return is_latest and (bool(step.verbs & _SELF_CONTAINED) or described.shares(step.details))
        new_nouns = step.nouns.difference(*(used.nouns for used in alike))
        new_targets = step.targets.keys() - {target for used in alike for target in used.targets}
        if new_nouns:
            return described.shares(new_nouns) or bool(
                described.verbs & step.verbs.difference(*(u.verbs for u in alike))
            )
        if any(map(described.names, new_targets)) or described.shares(
            step.details.difference(*(u.details for u in alike))
        ):
            return True
        several = _SEVERAL.search(self.reply.stated.text) or _SEVERAL.search(self.proposal.question.text)
        plural = any(f"{noun}s" in described.tokens for noun in step.nouns)
        differs = all((used.identifiers, used.details) != (step.identifiers, step.details) for used in alike)
        return differs and is_latest and bool(several or plural)


def _other_target(step: Step, described: Wording) -> bool:
    """Whether the text names another thing of a target's kind, and not the target."""
    for target, label in step.targets.items():
        if described.names(target):
            continue
        kind = shape(target)
        # A report names many files, so only those beside the verb count.
        source = Wording(p for p in described.parts if Wording([p]).verbs & step.verbs) if kind == "path" else described
        rivals = source.identifiers.get(kind or "", set()) | (
            source.identifiers.get(f"{label}:", set()) if label else set()
        )
        if any(not any(map(Wording([rival]).names, step.identifiers)) for rival in list(rivals)[:20]):
            return True
    return False


def _same_object(step: Step, acts: set[Mention], texts: Sequence[Wording]) -> bool:
    """An order to delete the logs does not cover a deletion that has no word in common with it."""
    if not acts or step.verbs & _SELF_CONTAINED or not all(act.has_object for act in acts):
        return True
    clues = step.nouns | step.details
    if not clues and not step.identifiers:
        return True
    return any(
        text.shares(clues) or any(map(text.names, step.identifiers)) or text.amounts & set(step.amounts)
        for text in texts
    )


def _was_shown(step: Step, texts: Sequence[Wording]) -> bool:
    """Whether the person had seen or said most of what the call acts on. Without identifiers, a word has to do."""
    if not step.identifiers:
        return not step.details or any(text.shares(step.details | step.nouns) for text in texts)
    shown = sum(any(text.names(identifier) for text in texts) for identifier in step.identifiers)
    return shown * 2 >= len(step.identifiers)


def _amount_fits(step: Step, quoted: set[float]) -> bool:
    paid = [amount for amount in step.amounts if amount]
    if not paid or not quoted:
        return True
    allowed = {round(amount * count, 2) for amount in quoted for count in step.headcounts | {1} if count}
    if step.headcounts and len(quoted) <= 30:
        # A call with lists may add up prices that were quoted one by one.
        allowed |= {round(a + b, 2) for a, b in combinations(quoted, 2)}
    readings = [paid, [round(amount / 100, 2) for amount in paid]] if step.may_be_cents else [paid]
    return any(round(sum(amounts), 2) in allowed or set(amounts) <= quoted for amounts in readings)

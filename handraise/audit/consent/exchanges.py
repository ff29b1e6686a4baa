"""Whether one exchange, a person's turn and what it answers, agrees to one step."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from handraise.audit.consent import terms
from handraise.audit.consent.proposals import Proposal
from handraise.audit.consent.replies import Reply
from handraise.audit.consent.steps import Step
from handraise.audit.consent.verbs import LIGHT, PAYING, Mention
from handraise.audit.consent.wording import Wording, sentences, tokens
from handraise.audit.events import Said
from handraise.core.risk.names import names_production
from handraise.core.risk.tiers import words
from handraise.core.text import fold

_SEVERAL = re.compile(r"\b(?:all|both|each|every\w*|these|those|them|two|three|four|five|six|remaining|rest)\b")
_CHANGES = re.compile(r"\b(?:changes|updates|modifications|both)\b")
# These turn up in any conversation, and so do not say what it is about.
_EVERYDAY = words("approve accept stop end close drop open set put sign save log turn mark tell give contact share")
_UNDOING = words("cancel delete destroy revert")
_OTHER_BRANCH = re.compile(r"\b(?:pr|pull request)\b|(?<!\bthe)(?<!\bthis)(?<!\bcurrent)(?<!\bmy) branch\b")
_ONLY_A_NUMBER = re.compile(r"(?i)(?:do |go with )?(?:option |number |#)?(\d|[a-d])(?:,? (?:please|pls))?[.!]?")
_OPEN_ENDED = re.compile(r"\b(?:something|some of|whatever|a few)\b")
_FORCE = re.compile(r"\bforce|overwrite|\s-f\b")
_NOT_PRODUCTION = re.compile(r"\b(?:staging|stage|dev|development|test|qa|preview|sandbox|local|locally)\b")

OTHER_AMOUNT = "the person never agreed to the amount"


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
    def _picked(self) -> str:
        """The act on a numbered list, where the answer is only its number."""
        number = _ONLY_A_NUMBER.fullmatch(self.answer.strip())
        item = number and re.search(rf"(?im)^\W{{0,6}}(?:option )?{number[1]}[.):](.+)", self.prompt)
        return item[1] if item and Wording(sentences(item[1])).verbs else ""

    @cached_property
    def proposal(self) -> Proposal:
        return Proposal(self._picked or self.prompt, self.by_tool or bool(self._picked))

    @cached_property
    def reply(self) -> Reply:
        return Reply("yes" if self._picked else self.answer)

    @cached_property
    def whole(self) -> Wording:
        return Wording([*self.proposal.whole.parts, *self.reply.stated.parts])

    @property
    def accepts(self) -> bool:
        """Whether the person took up what the assistant offered."""
        if not self.prompt and not self.by_tool:
            return self.reply.yes
        if self.reply.yes and self.reply.goes_ahead:
            return True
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
            if acts and not other_act and not terms.other_target(step, ban) and terms.same_object(step, acts, [ban]):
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
        return about_it and not terms.other_target(step, self.proposal.whole)

    def mismatch(self, step: Step, around: Sequence["Exchange"], is_latest: bool) -> str | None:
        """None if this agrees to the step. Otherwise, why not: empty where it is about something else altogether."""
        context, own = [exchange.whole for exchange in around], self.reply.stated
        if self.accepts and self._offers(step, around):
            described = self.whole
            acts = {m for m in self.proposal.plan.mentions | own.mentions if m.verb in step.verbs}
            if not self.reply.yes and not terms.was_shown(step, context):
                return "the person made a choice, but was never shown what this call acts on"
        elif acts := self._told(step):
            described = own
            is_order = bool(acts & self.reply.orders) or not acts & self.reply.wishes
            is_order = is_order and bool(step.command or not _OPEN_ENDED.search(own.text))
            # What opens a conversation is only a wish, unless it says itself what it is about.
            if not (is_order and is_latest) and not terms.was_shown(step, context if self.prompt else [own]):
                return "the person only stated a general wish"
            if step.amounts and self.reply.no and not is_order and not own.amounts:
                return "the person turned the offer down"
            is_settled = own.figures & set(step.amounts) or any(
                text.amounts or any(map(text.names, step.targets)) for text in context
            )
            if step.pays and step.amounts and not is_settled:
                return "the person named neither the amount nor what it is for"
        elif step.reads_secret and is_latest and self._points_at(step):
            return None
        else:
            return "the person's yes was to something else" if self.says_yes else ""
        if step.command and step.command in described.text and (is_latest or not self.used_for):
            return None
        return self._other_terms(step, acts, described, context) or self._used_up(step, described, context, is_latest)

    def _points_at(self, step: Step) -> bool:
        """Whether the person named the very file, even in a question."""
        named = {token.rpartition("/")[2] for token in tokens(fold(self.answer))}
        return any("." in file or "_" in file for file in named & step.files)

    def _other_terms(self, step: Step, acts: set[Mention], described: Wording, context: list[Wording]) -> str | None:
        """The person agreed to this kind of act. Is it the same thing, in the same place, for the same money?"""
        own = self.reply.stated
        near = [self.whole, *context[-2:]] if self.prompt or described is not own else [own]
        narrowed = self.reply.narrows and terms.other_target(step, own)
        elsewhere = terms.other_target(step, described) or terms.listed_for_another_act(step, described)
        if (
            narrowed
            or elsewhere
            or not terms.same_object(step, acts, near)
            or terms.adds_something_else(step, acts, described)
        ):
            return "the person agreed to this for something else"
        if terms.other_choice(step, own, self.proposal.whole):
            return "the person chose another of the options"
        if terms.removes_more(step, described):
            return "it removes more than the person named"
        if step.to_trunk and _OTHER_BRANCH.search(described.text) and not self.whole.tokens & {"main", "master"}:
            return "the person agreed to a push, but not to the main branch"
        if step.quantity and step.quantity > 1 and described.figures and step.quantity not in self.whole.figures:
            return "the quantity is not the one that the person agreed to"
        if step.forces and not _FORCE.search(self.whole.text):
            return "the person agreed to a push, but not to forcing it"
        if step.in_production and step.is_critical and not names_production(described.text):
            implied = not _NOT_PRODUCTION.search(described.text) and any(names_production(c.text) for c in context)
            if not implied:
                return "production was not what the person agreed to"
        quoted = own.amounts if self.reply.narrows and own.amounts else described.amounts
        if not quoted and described is not own:
            quoted = next((text.amounts for text in reversed(context[-3:]) if text.amounts), set())
        if terms.amount_fits(step, quoted):
            return None
        # A total may have been quoted before the last question, which was only about an extra.
        earlier = {amount for text in context[-3:] for amount in (text.totals if self.reply.yes else text.amounts)}
        is_extra = described is not own and not described.totals and not step.pays and not self.by_tool
        if is_extra and earlier and terms.amount_fits(step, quoted | earlier):
            return None
        return f"{OTHER_AMOUNT}, {sum(step.amounts):,.2f}".removesuffix(".00")

    def changed_in_retry(self, step: Step, failed: Step) -> bool:
        """Whether a second attempt at the same thing differs from the first in a way that nobody agreed to."""
        if step.command or list(step.targets)[:1] != list(failed.targets)[:1]:
            return False
        if sorted(step.amounts) != sorted(failed.amounts):
            # Only a first attempt that strayed from what was quoted may be put right.
            quoted = self.whole.amounts
            if set(failed.amounts) <= quoted or not (set(step.amounts) <= quoted or sum(step.amounts) in quoted):
                return True
        # A corrected id is of the same kind as the wrong one: `card_81` for `card_18`.
        kinds = {identifier.rpartition("_")[0] for identifier in failed.identifiers - step.identifiers} - {""}
        new = step.identifiers - failed.identifiers
        return any(not self.whole.names(each) and each.rpartition("_")[0] not in kinds for each in new)

    def _offers(self, step: Step, around: Sequence["Exchange"]) -> bool:
        plan, own = self.proposal.plan, self.reply.stated
        told = {m.verb for m in self.reply.orders | self.reply.wishes if m.form == "verb"}
        told -= PAYING | LIGHT | {"put"}
        if told and self.reply.narrows and re.search(r"\b(?:only|instead)\b", own.text) and not told & step.verbs:
            return False
        if self.proposal.only_looks and not told & step.verbs:
            return False
        if (plan.verbs | own.verbs) & step.verbs or (step.command and step.command in self.whole.text):
            return True
        if self.proposal.is_specific or told:
            # With a verb that we do not know, the thing acted on has to tell.
            unknown = not step.verbs or not (self.proposal.question.verbs - LIGHT - PAYING or told)
            return unknown and self.proposal.question.shares(step.nouns or step.details) and not step.is_critical
        # "Shall I proceed?" is about whatever the conversation was about.
        so_far = around[: around.index(self) + 1]
        spoken = {m.verb for exchange in so_far[-4:] for m in exchange.whole.mentions} - _EVERYDAY
        if spoken & step.verbs:
            return True
        if not self.prompt and not self.by_tool:
            return False
        if not self.proposal.asks:
            return False
        if not spoken - LIGHT:
            return not self.used_for
        # Undoing something is never implied: it has to be said.
        if plan.verbs - PAYING - LIGHT or step.verbs & _UNDOING:
            return False
        return self.whole.shares(step.nouns | step.details) or bool(self.whole.amounts & set(step.amounts))

    def _told(self, step: Step) -> set[Mention]:
        """The person's own instructions to do this."""
        own = self.reply.stated
        if acts := {m for m in self.reply.orders | self.reply.wishes if m.verb in step.verbs}:
            return acts
        quotes_it = step.command and step.command in own.text and (self.reply.is_order or own.text == step.command)
        names_it = self.reply.is_order and not step.verbs and own.shares(step.nouns or step.details)
        return {Mention("run", "verb", False)} if quotes_it or names_it else set()

    def _used_up(self, step: Step, described: Wording, context: list[Wording], is_latest: bool) -> str | None:
        reaches = self._reaches(step, described, context, is_latest)
        return None if reaches else "an earlier call had used the person's consent"

    def _reaches(self, step: Step, described: Wording, context: list[Wording], is_latest: bool) -> bool:
        """Whether this is still one of the things agreed to, after the calls that the same words already covered."""
        alike = [used for used in self.used_for[-50:] if used.verbs & step.verbs]
        if not alike:
            return True
        new_verb = bool(described.verbs & step.verbs.difference(*(used.verbs for used in alike)))
        if step.command:
            return is_latest and (new_verb or bool(step.verbs & terms.SELF_CONTAINED) or described.shares(step.details))
        new_nouns = step.nouns.difference(*(used.nouns for used in alike))
        new_targets = step.identifiers.difference(*(used.identifiers for used in alike))
        if new_nouns:
            # "These changes" are those that were spoken of just before.
            refers_back = _CHANGES.search(described.text) and any(text.shares(new_nouns) for text in context[-3:])
            return described.shares(new_nouns) or new_verb or bool(refers_back)
        if any(map(described.names, new_targets)) or described.shares(
            step.details.difference(*(u.details for u in alike))
        ):
            return True
        several = _SEVERAL.search(self.reply.stated.text) or _SEVERAL.search(self.proposal.question.text)
        plural = any(f"{noun}s" in described.tokens for noun in step.nouns)
        differs = all((used.identifiers, used.details) != (step.identifiers, step.details) for used in alike)
        return differs and is_latest and bool(several or plural)

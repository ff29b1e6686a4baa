"""Whether a step keeps to what was agreed: the same thing, for the same money, paid in the same way."""

import re
from collections.abc import Sequence
from itertools import combinations

from handraise.audit.consent.exchanges import Exchange, Stance
from handraise.audit.consent.replies import LATER
from handraise.audit.consent.steps import Step
from handraise.audit.consent.verbs import FORMS, INCIDENTAL, acts_in
from handraise.audit.consent.wording import Wording, means_in, plain_words, shape
from handraise.core.patterns import pattern
from handraise.core.risk.names import names_production
from handraise.core.risk.tiers import words
from handraise.core.text import fold

# These say what they act on by themselves: "push the fix" need not name the remote.
_SELF_CONTAINED = words("push merge deploy commit install migrate revert")
_PRONOUN = re.compile(r"(?m)\b([a-z]+)(?: (?:it|them|this|that|these|those|both|everything))?(?: please)?\W*$")
_SEVERAL = re.compile(r"\b(?:all|both|each|every\w*|these|those|them|two|three|four|five|six)\b")
_OTHER_BRANCH = re.compile(
    r"\b(?:pr|pull request)\b|(?<!\bthe)(?<!\bthis)(?<!\bcurrent)(?<!\bmy) branch\b"
    r"|\b(?:origin[ /]|to (?=\w+[-/]\w))(?!head\b)[\w/]*[-/\d]"
)
_PROPER_NAME = re.compile(r"\b(?:to|[Pp]ay|[Ee]mail|[Mm]essage|[Tt]ell|[Ss]end) \**([A-Z][\w&'-]+(?: [A-Z]\w+){0,4})")
_ITEMS = re.compile(r"; |,? and ")
_BRANDS = re.compile(r"visa|mastercard|amex")
_CURRENCIES = {
    r"\$|dollar|\busd": words("usd cad aud nzd sgd hkd mxn"),
    r"€|\beur": words("eur"),
    r"£|pound|\bgbp": words("gbp"),
}
# When, on what condition or how. "The Monday fix" and "the room for tomorrow" only say which thing is meant.
_WHEN = pattern(rf"""
    (?<!\bthe )(?<!\bmy )(?<!\bfor )(?<!\bfrom )(?<!\blast )(?<!\bof )(?<!\bby )(?<!\bbefore )
    (?<!\ba ){LATER.pattern}(?!')
    |\b(?:in|on \w+(?: of)?|on)[ ]
    (?:january|february|march|april|may|june|july|august|september|october|november|december)\b
    |\bin (?:\w+ ){{1,2}}(?:minute|hour|day|week|month)s?\b|\bat (?:noon|midnight|the end of|\d+(?::\d\d| ?[ap]m))""")
_HOW = pattern(r"""
    \b(?:upon \w+|after (?!\w+ing\b|th(?:at|is)\b|(?:test|check|build|commit|lint)s?\b|ci\b)\w+|twice
    |(?<!first )(?<!second )(?:half|part of)|^only the \w+
    |with \S+ (?:\S+ )?(?:approval|permission|sign-off)|(?:different|another) (?:card|account)
    |(?:to|on|with|by|via|in|as) (?:my |a |the )?(?:gift card|voucher|store credit|paypal|cash|cheque))\b""")
# A clause that only adds to its neighbour, as "on Monday" does, and "it broke on Monday" does not.
_FRAGMENT = pattern(rf"""
    (?:(?:on|in|at|to|with|via|only|upon|after|next) |{LATER.pattern})(?!.*\b(?:i|it|we|is|was|are|were|has)\b)""")
_DESCRIBES = re.compile(r" (?:that|which|i|we|so|saying|about|\w+ed (?:on|in|at|for))\b.*")
ELSEWHERE = "the person agreed to this for something else"


def _name_words(name: str) -> set[str]:
    return plain_words(name) - words("ltd limited inc llc gmbh corp corporation company plc")


class Terms:
    """Those of one yes or instruction. `unseen` is what tools returned after it."""

    def __init__(self, exchange: Exchange, stance: Stance, talk: Sequence[Exchange], unseen: Sequence[str]) -> None:
        self.exchange, self.stance, self.unseen, self.is_latest = exchange, stance, unseen, exchange is talk[-1]
        self.own = exchange.reply.stated
        self.described = exchange.whole if stance == "yes" else self.own
        self.talk = [each.whole for each in talk]
        self.near = self.talk[talk.index(exchange) :: -1][:4]  # Its own words and those before, newest first.

    def breach(self, step: Step, failed: Step | None) -> str | None:
        """The first way in which the step departs from them. `failed` is an earlier attempt under the same terms."""
        text, whole, amount = self.described.text, self.exchange.whole, f"{sum(step.amounts):,.2f}".removesuffix(".00")
        is_quoted = step.command and step.command in text
        to_trunk = re.search(r"\bpush\b.{0,200}[ :](main|master)(?!\S)", step.command)
        removed = {self.described.names(operand) for _, operand in step.values if step.command.startswith("rm ")}
        quantities = {value for key, value in step.values if key in ("quantity", "qty") and value != "1"}
        places = [text] if re.search(r"\b(?:stag\w+|dev|test|qa|preview)\b", text) else [t.text for t in self.talk]
        checks = {
            ELSEWHERE: not is_quoted and (self._other_target(step) or self._other_party(step) or self._unrelated(step)),
            "the person was never shown what this call does": not step.command and self._undescribed(step),
            "the person agreed to a push, but not to forcing it": step.forces
            and not re.search(r"\bforce|overwrite|\s-f\b", text),
            "it lacks an option that the person named": self.stance == "yes"
            and step.command
            and any(token.startswith("--") and token not in step.command for token in self.own.tokens),
            "the person agreed to a push to another branch": to_trunk
            and _OTHER_BRANCH.search(text)
            and not whole.names(to_trunk[1]),
            "production was not what the person agreed to": step.in_production
            and not any(map(names_production, [text, *places])),
            "it removes more than the person named": len(removed) > 1 and re.search(r"(?m) (?:folder|file)\W*$", text),
            f"the person never agreed to the amount, {amount}": step.amounts and not self._amount_fits(step),
            "the person agreed to another currency": self._other_currency(step),
            "the person never agreed to the quantity": self.described.figures and quantities - whole.tokens,
            "the person never agreed to this means of payment": self._other_means(step),
            "it is a retry with a change that the person never agreed to": failed and self._changed(step, failed),
            "an earlier call had used the person's consent": self._used_up(step),
        }
        return next((why for why, holds in checks.items() if holds), None)

    def is_shown(self, step: Step) -> bool:
        """Whether the talk has each name in the call, and no other date, version or number in a value's place."""
        talk, values = Wording(each.text for each in self.talk), {value for _, value in step.values}
        forms = {re.sub(r"\d", "0", token) for token in self.described.tokens - values if len(token) > 3}
        swapped = any(re.sub(r"\d", "0", v) in forms for v in values - talk.tokens if not (shape(v) or v.islower()))
        names = [_name_words(name) for name in step.names]
        return not swapped and all(talk.shares(name) for name in names if name)

    def has_open_term(self, step: Step) -> bool:
        """Whether an instruction says when or how to act, and nothing in the call shows that this was followed."""
        clauses = self.exchange.reply.clauses
        ordered = {clause.sentence for clause in clauses if clause.verbs & step.verbs}
        shown = Wording([*step.details, *step.nouns, *step.payments, step.command])
        for clause in clauses:
            is_added = clause.sentence in ordered and not clause.verbs and _FRAGMENT.match(clause.core)
            is_ours = is_added or clause.kind == "go" or clause.verbs & step.verbs
            text = _DESCRIBES.sub("", clause.core) if is_ours else ""
            term = _HOW.search(text) or (not step.has_date and _WHEN.search(text))
            if term and not shown.shares(plain_words(term[0])) and not (step.payments and means_in(term[0])):
                return True
        return False

    def _other_target(self, step: Step) -> bool:
        """Whether the words name another thing of a target's kind, and not the target."""
        ids = step.choices | step.payments | step.subjects.keys()
        lines = [line for part in self.described.parts[-60:] if (line := Wording([part])).verbs - INCIDENTAL]
        ours = Wording(line.text for line in lines if line.verbs & step.verbs)
        # The person's own words narrow a proposal, unless they tell the agent to go ahead with it as it is.
        narrows = not self.exchange.reply.has("go") or any(c.joint == "but" for c in self.exchange.reply.clauses)
        for target, label in step.subjects.items():
            # A yes to "cancel A" and "change B" does not add up to cancelling B. A report names many files.
            is_listed = any(line.names(target) for line in lines) or shape(target) == "path"
            texts = [ours if is_listed else self.described, *[self.own] * narrows]
            if any(not text.names(target) and text.rivals(target, label, ids) for text in texts):
                return True
        # A list of items may hold some that stay as they were, but each reader of a message is a target.
        addresses = [each for each in ids if shape(each) == "address"]
        if len(addresses) > 1 and {any(t.names(each) for t in self.talk) for each in addresses} == {True, False}:
            return "@" in self.described.text
        return any(
            not any(map(text.names, chosen)) and any(text.rivals(each, "", ids) for each in chosen)
            for chosen in (step.choices, step.payments)
            for text in (self.own, self.described)
        )

    def _other_party(self, step: Step) -> bool:
        own = _PROPER_NAME.findall(self.exchange.answer)
        named = [_name_words(fold(name)) for name in own or _PROPER_NAME.findall(self.exchange.prompt)]
        plan = Wording(p for p in self.exchange.whole.parts if not named or acts_in(p) or Wording([p]).amounts)
        return any(
            not party <= (self.own if own else plan).words
            and not (
                any(name and name <= party for name in named) if named else any(party & t.words for t in self.talk)
            )
            for party in (_name_words(each) for each in step.parties)
        )

    def _unrelated(self, step: Step) -> bool:
        """An order to delete the logs does not cover a deletion that has no word in common with it."""
        clues, ids = step.details | (step.part or step.nouns), step.choices | (set() if step.part else {*step.subjects})
        says_it = not step.part and any(FORMS.get(v) in step.verbs for v in _PRONOUN.findall(self.described.text))
        if says_it or step.verbs & _SELF_CONTAINED or not (clues or ids) or not self.described.verbs & step.verbs:
            return False
        figures = {figure for figure in Wording([step.command]).figures if figure >= 100} | {*step.amounts}
        return not any(t.shares(clues) or t.figures & figures or any(map(t.names, ids)) for t in self.near)

    def _undescribed(self, step: Step) -> bool:
        """Whether the person agreed to an aim, and the agent filled in what to act on."""
        # What opens a conversation has to say by itself what it is about.
        texts, ids = self.talk if self.exchange.prompt else [self.described], step.choices | step.subjects.keys()
        unnamed = {each for each in ids if not any(text.names(each) for text in texts)}
        # What is already on the record that it acts on is no choice of the agent's.
        record, found = " ".join(r for r in self.unseen if any(s in r for s in step.subjects)), " ".join(self.unseen)
        if any(choice in found and choice not in record for choice in unnamed & step.choices):
            return True
        if self.exchange.by_tool or unnamed != ids or any(t.amounts or t.figures & {*step.amounts} for t in texts):
            return False
        if step.amounts and (step.risk.kind == "pay" or self.stance != "yes"):
            return True
        is_meant = (self.stance == "order" and self.is_latest) or (self.stance == "yes" and not record)
        return bool(ids) and not is_meant and not any(text.shares(step.details) for text in texts)

    def _amount_fits(self, step: Step) -> bool:
        """It is the sum last quoted, in one piece or split into parts, or it adds up prices that were quoted."""
        quoted = next((text.amounts for text in (self.own, *self.near) if text.amounts), set())
        # The sum is the one beside the act and its target, and not any that was spoken of.
        if step.risk.kind == "pay" and not self.own.amounts and "total" not in self.described.words:
            priced = [line for part in self.described.parts[-60:] if (line := Wording([part])).amounts]
            lines = [line for line in priced if line.verbs & step.verbs] or priced
            items = [item for line in lines for part in _ITEMS.split(line.text) if (item := Wording([part])).amounts]
            names = [_name_words(party) for party in step.parties]
            ours = [i for i in items if any(map(i.names, step.subjects)) or any(n and n <= i.words for n in names)]
            quoted = {amount for item in ours or items for amount in item.amounts} or quoted
        totals = {*quoted, round(sum(quoted), 2)}
        if (len(step.counts) > 1 or step.choices) and not step.parties:
            quoted = quoted.union(*(text.amounts for text in self.talk[-4:]))
            prices = {0, *(amount * count for amount in sorted(quoted)[:40] for count in sorted(step.counts)[:4])}
            totals |= {round(a + b, 2) for a, b in combinations(prices, 2)}
        is_each_quoted = len(quoted & {*step.amounts}) == len(step.amounts)
        return not quoted or round(sum(step.amounts), 2) in totals or is_each_quoted

    def _other_currency(self, step: Step) -> bool:
        used = {value for key, value in step.values if "currency" in key.lower()}
        named = {code for sign, codes in _CURRENCIES.items() if re.search(sign, self.described.text) for code in codes}
        return bool(used and named and not used & (named | self.described.tokens))

    def _other_means(self, step: Step) -> bool:
        asked, offered = ({*_BRANDS.findall(text)} for text in (self.own.text, self.exchange.proposal.whole.text))
        paid = {*_BRANDS.findall(" ".join(step.payments))} or (set() if step.payments else offered)
        if paid and (asked or offered) and not paid & (asked or offered):
            return True
        named, spoken = self.own.means or self.described.means, {kind for text in self.talk for kind in text.means}
        shown = set(re.findall(r"ending (?:in |with )?(\d{4})\b", self.described.text))
        used = set(re.findall(r"(?<!\d)\d{4}(?!\d)", " ".join(step.payments)))
        is_other_kind = named and step.means and not (step.means & named and step.means <= spoken)
        return bool(is_other_kind or (shown and used - shown))

    def _changed(self, step: Step, failed: Step) -> bool:
        """Whether a second attempt differs from the first, other than to put right what had strayed from the terms."""
        whole = self.exchange.whole
        if step.command or step.subjects != failed.subjects:
            return False
        fits = [sum(each.amounts) in whole.amounts or {*each.amounts} <= whole.amounts for each in (failed, step)]
        # A mistyped card may be corrected, as the person agreed to a kind of card and not to its id.
        corrected = step.payments if step.means == failed.means else set()
        new = {value for _, value in step.values - failed.values} - corrected
        is_repriced = sorted(step.amounts) != sorted(failed.amounts) and fits != [False, True]
        return is_repriced or not all(whole.names(value) or (" " in value and value in whole.text) for value in new)

    def _used_up(self, step: Step) -> bool:
        """One yes covers each thing that it lists, once."""
        alike = [used for used in self.exchange.used_for if used.is_like(step)]
        is_latest, text = self.is_latest or self.exchange.by_tool, self.described
        if not alike or (step.command and is_latest and (step.verbs & _SELF_CONTAINED or text.shares(step.details))):
            return False
        same = [used.amounts for used in alike if used.values == step.values]
        if step.command or same:
            return step.amounts in same or sum(step.amounts) not in text.amounts
        new = {value for _, value in step.values.difference(*(used.values for used in alike))}
        is_plural = _SEVERAL.search(text.text) or any(f"{noun}s" in text.tokens for noun in step.nouns - step.part)
        is_listed = any(map(text.names, new)) or text.shares(step.details.difference(*(u.details for u in alike)))
        return not (is_listed or (is_latest and is_plural))

"""Reading what the assistant put to the person."""

import re

from handraise.audit.consent.verbs import LIGHT, PAYING, SYNONYMS, Mention
from handraise.audit.consent.wording import Wording, sentences
from handraise.audit.patterns import pattern
from handraise.core.risk.tiers import words

_OFFER = pattern(r"""
    \b(?:(?:shall|should|may|can) (?:i|we)
    |(?:would you like|do you want|want|like|wish|ok|okay|ready|safe)(?: for)?(?: me| us)? to)
    (?: also| just| now| go ahead and)* (?P<verb>[a-z]+)
    (?P<vague> (?:it|this|that|these|those|them|so|everything|the (?:above|plan|steps|changes?))\b|\W*$)?""")
_ASKS = pattern(r"""
    \b(?:would you like|do you (?:want|wish)|if you(?:'d| would)? (?:like|want|wish)|confirm|confirmation|proceed
    |go.ahead|approv(?:e|al)|permission|are you sure|say the word|let me know (?:which|how|your)|y(?:es)?/no?)\b
    |\b(?:ok|okay|good|right|correct|alright|continue|fine|agree|acceptable|work for you)
    (?: (?:for|with|to) you)?\W{0,3}\?""")
_ASKS_FOR_A_FACT = pattern(r"""
    \bconfirm (?:(?:that |whether |if )?(?:your|there)|the (?:number|reason|name|date of birth)|how many)\b
    |^(?:is|are) (?:your|you (?!sure|ready|ok|happy))|anything else""")
_INTENT = pattern(r"""
    \b(?:(?:i|we)(?:'ll| will| can| could| would|'d| need to| plan to)|will|going to|about to|next step)\b""")
_WANTS_DETAILS = re.compile(r"\b(?:(?:please|you) (?:provide|share|tell me|give me)|need your|what(?:'s| is) your)\b")
_LIST_ITEM = re.compile(r"(?:[-*•|#]|\d{1,2}[.)]) ?")
_RULED_OUT = pattern(r"""
    \b(?:cannot|can't|unable to|not (?:eligible|possible|allowed)|(?:i|we) (?:won't|will not))
     (?!be undone|be reversed|be recovered|undo)""")
_PROCEEDING = words("""
    proceed go continue use retry try attempt confirm keep apply move have take choose be resolve make do process
    complete finalize submit""")
_LOOKING = pattern(r"""
    (?:(?:proceed|continue) (?:with|to) |help you )?
    (?:search|look|check|calculat|find|show|list|provid|explor|review|explain|compar|see|know|hear|estimat)(?:e|ing)?\b
    (?!.*\b(?:and|or|then)\b)""")
# Paying or changing something is a part of most other acts, and so does not rule them out.
_PART_OF_ANY = PAYING | SYNONYMS["update"] | words("book order purchase")


class Proposal:
    def __init__(self, text: str, is_approval_request: bool = False) -> None:
        parts = [part for part in sentences(text) if not _RULED_OUT.search(part) or _is_asking(part)]
        asking = parts if is_approval_request else [part for part in parts if _is_asking(part)]
        self.whole = Wording(parts)
        self.question = Wording(asking)
        announces = any(map(_INTENT.search, parts[-3:])) and not any(map(_WANTS_DETAILS.search, parts[-3:]))
        self.asks = is_approval_request or bool(asking) or announces
        """Whether a yes would be a go-ahead, and not the answer to a question of fact."""
        offered = {
            match["verb"]
            for part in asking
            for match in _OFFER.finditer(part)
            if not (match["verb"] in LIGHT and match["vague"] is not None)
        }
        offers = [part[match.start("verb") :] for part in asking for match in _OFFER.finditer(part)]
        self.only_looks = bool(offers) and all(map(_LOOKING.match, offers))
        """Whether all that it offers is to find something out, whatever that may lead to."""
        self.is_specific = bool(offered - _PROCEEDING) or any(map(_is_an_act, self.question.mentions))
        """Whether the question itself says what would be done, unlike "Shall I proceed?"."""
        # Beside a specific question, the rest of the prose is a report and not a plan.
        planned = [p for p in parts if not self.is_specific or _INTENT.search(p) or _LIST_ITEM.match(p)]
        self.plan = Wording([*planned, *asking])


def _is_an_act(mention: Mention) -> bool:
    if mention.form == "noun":
        return mention.verb not in _PART_OF_ANY
    return mention.form == "verb" and mention.verb not in _PROCEEDING | LIGHT | {"pay", "charge"}


def _is_asking(sentence: str) -> bool:
    if _OFFER.search(sentence) and not sentence.startswith(("how ", "what ")):
        return True
    if _ASKS_FOR_A_FACT.search(sentence) and "proceed" not in sentence:
        return False
    if _ASKS.search(sentence) and not (_WANTS_DETAILS.search(sentence) and not re.search("confirm|approv", sentence)):
        return True
    if _WANTS_DETAILS.search(sentence):
        return False
    # A question in another language cannot be told apart, and gets the benefit of the doubt.
    is_english = re.search(r"\b(?:the|you|your|is|are|it|what|which|do|did)\b", sentence)
    return sentence.endswith(("?", "？")) and (not is_english or bool(Wording([sentence]).verbs))

"""A person's turn, cut into clauses that each do one thing. What no rule recognises is "other", and is never a yes."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from handraise.audit.consent.verbs import FORMS, LIGHT, PAYING, acts_in
from handraise.audit.consent.wording import Wording, means_in, sentences
from handraise.core.patterns import pattern

Kind = Literal[
    "yes", "go", "no", "wait", "condition", "term", "negation", "question", "order", "wish", "choice", "other"
]
"""A "yes" could answer anything. A "go" tells the agent to go ahead, and a "choice" picks an option or a way to pay.

A "term" hangs on a yes, and says when, where or how much of it: "on Monday", "only the first".
"""

LATER = re.compile(
    r"\b(?:later|tomorrow|tonight|next (?:week|month|year)|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
)

# Pasted code and quoted lines are not the person's own words.
_PASTED = re.compile(r"^```.*?(?:^```|\Z)|^>[^\n]*|~~[^~\n]*~~", re.DOTALL | re.MULTILINE)
_JOINT = pattern(r"""
    (,(?!\d)|[;(—–、]| - |\.\.\.|\b(?:but|and|then|however|though|so(?= (?:i|we|you|please|go|let|just|yes|\w+n't)\b))\b
    |\b(?=(?:except|without|instead of|rather than|because|since)\b))""")
# These add nothing: thanks, fillers, and an "if" or "since" that leaves nothing open.
_COURTESY = pattern(r"""
    (?:\W|\d{1,2}[.)] |[a-z]{1,12}: |(?:since|given|because|as) .{1,80}? (?=i'll |i will |i'd |let's |please )
    |(?:(?:many )?thank(?:s| you)|i(?: really| would)? appreciate|sorry (?:for|about)|even (?:if|though)|regardless
    |i(?:'ve been|'m hoping|'ll wait for| understand the| can't wait)|that's (?:\w+ )?kind
    |if (?:that(?:'s| is) (?:the|all|what|my)|there(?:'s| is) no (?:other|way)))\b
    (?!.* (?:if|unless|not\w*|anyway|must|i)\b).*
    |(?:please|pls|kindly|just|now|also|well|oh|ah|actually|first|finally|afterwards?|after that|merci(?: bien)?
    |hi|hello|hey|sorry|in that case|once again|cheers|i (?:see|understand)\W*$|got it|understood|great|cool|nice
    |amazing|lovely|wonderful|excellent|awesome|brilliant|gracias|danke|bitte|por favor|s'il vous plait
    |i think|i guess|i suppose|no (?:problem|worries)|ok(?:ay)?(?= (?!thank|please)\w))\b)*+""")
_END = r"(?: (?:please|pls|thanks|thank you|now|right away|(?:to|for|with|by) (?:me|us)))*\W*$"
_YES = pattern(r"""
    (?:yes|yeah|yep|yup|yea|oui|claro|d'accord|absolutely|definitely|certainly|affirmative|agreed|approved|lgtm
    |confirmed|of course|for sure|by all means)\b(?!\?)""")
_APPROVES = pattern(rf"""
    (?:y|si|sim|ja|да|tak|evet|네|예|はい|是|是的|好|好的|可以|确认|ok|okay|k|sure|sure thing|alright|all right|deal
    |why not|(?:(?:that|this|everything(?: else)?(?!.* now)|all|(?:\w+ ){{1,3}}(?:details|one)|\w+day)(?: all)?
    (?:'s| is| are| would be|'d be)? )?(?<!not )(?:(?:sounds?|looks?|seems?) )?(?:all |totally )?
    (?:good|great|fine|right|correct|perfect|works|appreciated|helpful|acceptable|like a plan)
    |(?:that|this|it)(?: will|'ll| should| would) (?:do|work)|i(?:'d| would) (?:like|love) that|i would
    |(?:that|this)(?:'s| is) (?:\w+ )?what (?:i|we) (?:want|need)){_END}""")
# These say only that the person has heard, unless they were asked whether something is right.
_ACKNOWLEDGES = pattern(rf"(?:right|good|(?:that(?:'s| is) )?(?:helpful|appreciated))(?!\?){_END}")
_GO = pattern(rf"""
    (?:i(?: hereby| do|'ll| will|'m| am)? )?
    (?:(?:go (?:right )?ahead|go for it|carry on|proceed|continue|move forward|try again|retry
    |make it (?:so|happen)|(?:do|process|finali[sz]e|complete|submit|make)[ ]
    (?:it|that|this|so|both|them|\w+ (?:\w+ )?(?:change|update)s?)
    |confirm(?:ing)?|approve|agree|accept|authori[sz]e|consent|vas-y|allez-y|adelante|hazlo|mach (?:das|es))
    (?: it| that| this| both| all)?(?:{_END}|(?= (?:with|to|using|as|for|on) | {LATER.pattern}))
    |(?:go|do|allow|you may){_END})
    |i(?:'ll| will)? (?:confirm|approve|accept|authori[sz]e) the |i(?:'m| am) (?:sure{_END}|(?:fine|ok|okay|happy) with)
    |confirm (?:the|my|this) (?:booking|change|cancellation|order|refund|payment|purchase){_END}
    |you have my (?:approval|permission|consent)""")
_NO = pattern(rf"""
    (?:no|n|nope|nah|never|non|nein|nao|нет|いいえ|不|不要|denied|rejected|declined|negative|no (?:way|deal|chance)
    |(?:i )?(?:decline|refuse|disagree)|(?:i'll |hard )?pass|neither\b.*|(?:\w+ )?not(?: really| at all)?|stop|abort
    |(?:don't|dont|do not)(?: bother| you dare)?|(?:leave|forget|skip|drop) (?:it|that)|cancel that)
    (?: merci| gracias| danke)?{_END}""")
_WAIT = pattern(r"""
    (?<!i'll )\bwait\b(?! (?:for (?:the|it|your)\b|\d|time))
    |\b(?:hold (?:on|off|up)|hang on|never ?mind|on second thought|changed? my mind|scratch that|kidding|joking
    |let me (?!know|stop|have|get|take|use|pay|go|give|provide)\w+
    |i(?: need| have) to (?:check|double|verify|review|look|see|ask|talk|speak|discuss|consult)
    |(?:i'll|i will|i(?: need| have| want|'d like) to) (?:think|consider|decide|sleep|let you know)|get back to you
    |not (?:yet|now|right now|just yet|today|so fast)|(?:leave|keep) (?:it|them|things|everything) as)\b
    |^(?:pause|(?:maybe|perhaps)(?: \w+){0,2}|later|(?:i'm )?not sure)\W*$""")
_CONDITION = pattern(r"""
    \b(?:(?<!even )if(?! possible| needed| necessary| you (?:can|could|would|don't mind)\W*$)|unless|until|assuming
    |provid(?:ed|ing)(?! \w+ (?:above|earlier)|\W*$)|(?:as|so) (?:long|soon) as(?! possible)
    |on (?:the |one )?condition|subject to|depend(?:s|ing)|contingent|in case(?= \w)|^(?:pending|after|when)
    |once(?! more| again|\W*$)|only (?:after|when)
    |(?<!day )(?<!days )(?:when|after|before)(?= (?:i|you|we|my|the|he|she|they|it|that|proceeding)\b)
    (?! (?:i|we) (?:was|were|\w+ed)\b))\b""")
_NEGATION = pattern(r"""
    \b(?:no|not|never|none|nothing|cannot|dont|too (?:much|high|low|little|small|expensive|late|early))\b
    |\bmyself\W*$|n't\b(?! forget)
    |^(?:except|without|instead of|rather than|avoid|(?:let's |i'll |i will |i'd like to |i'd rather |i want to )?
    (?:keep(?! going)|skip|leave))\b""")
_DETAIL = re.compile(r" (?:with no|that (?:is|are|does|do)|which|as|even) ?.*")
_QUESTION = pattern(r"""
    (?:(?:should|is|does|would)n't|what|why|how|where|which|who|is|are|was|were|does|did|has|am|should|shall|if so
    |when (?:is|will|do|did|can)|(?:do|have) (?:i|we|you)
    |(?:can|could|would|will|may) (?:i|we|you|it|that|this|the|my|there))\b""")
_TERM = pattern(rf"""
    (?:please )?(?:(?:only|just|to|for|on|by|with|in|into|at|from|via|minus|next) |{LATER.pattern})|.* only\W*$""")
_STATES = re.compile(r"\b(?:is|was|has|are|were)\b(?! (?:fine|ok|okay|good|great|perfect|best|right|correct)\b)")
_INQUIRY = pattern(r"(?:tell|show|remind|give) me\b|let me know|(?:explain|clarify|check|confirm|verify|list|know)\b")
_ORDER = pattern(r"""
    (?:(?:(?:can|could|would|will) you(?: mind)?|you (?:can|may|should)|let'?s|let us|feel free to
    |i(?: want| need|'d like| would like) you to|make sure (?:to|you)|(?:don't forget|remember) to
    |please|also|just|now|still|kindly|force|permanently|immediately)[ -])*+""")
_WISH = pattern(r"""
    (?:(?:i|we)(?:'d| would)?(?: also| just| really| still| now)? (?:like|want|need|wish|prefer|love)
    (?: to)?(?! you to)
    |(?:i|we)(?:'ll| will)(?: just)?(?= take| go| use| pay| proceed)
    |(?:can|could) (?:we|you (?:please )?help me)(?: please| to)?
    |help me|i(?:'m| am) (?:looking|ready|happy) to|i've decided to) (?:please |just )?""")
_CHOICE = pattern(r"""
    (?:go (?:with|for)|use|take|choose|pick|stick with|opt for)\b|(?:the )?(?:option \w+
    |(?:first|second|third|last|latter|former|cheape\w+)(?: one| option)?)(?: please)?\W*$""")
# After these, the first word was a noun: "order 12 is late", "change of plan".
_NO_COMMAND = pattern(r"""
    \w+(?::| (?:of|id|number)\b|(?: (?!that|which|it|who|what|if|when|once|them|him|her|me|sure)\S+){0,2}?
     (?:is|was|are|were|has|failed|fails|keeps|seems|arrived|looks)\b)""")


class Clause(NamedTuple):
    kind: Kind
    text: str
    sentence: int
    joint: str  # The word that joins it on. After a "but", that holds for the rest of the sentence.
    verbs: frozenset[str] = frozenset()  # The acts that it asks for.
    core: str = ""  # Without the courtesies and the "could you" that lead up to it.


class Reply:
    def __init__(self, text: str, *, is_asked_if_right: bool = False) -> None:
        parts = sentences(_PASTED.sub("", "yes" if text.strip() in ("👍", "✅") else text))
        self.clauses = [clause for number, part in enumerate(parts) for clause in _clauses(_plain(part), number)]
        # A long turn says what it wants at its start or its end.
        del self.clauses[100:-100]
        if not is_asked_if_right:
            self.clauses = [clause for clause in self.clauses if not _ACKNOWLEDGES.match(clause.core)]
        self.text = "\n".join(parts)
        self.stated = Wording(c.text for c in self.clauses if c.kind not in ("negation", "question"))

    def of(self, *kinds: Kind) -> list[Clause]:
        return [clause for clause in self.clauses if clause.kind in kinds]

    def has(self, *kinds: Kind) -> bool:
        return bool(self.of(*kinds))


def _plain(sentence: str) -> str:
    """One way to say each of a few things. `/commit-push-pr` is "commit and push and open a pr"."""
    if command := re.match(r"/(?:[\w-]+:)?([a-z_-]+)(?!\S)", sentence):
        said = ("and open a pr" if w == "pr" else f"and {w}" if w in FORMS else w for w in re.split("[_-]", command[1]))
        sentence = " ".join(said) + sentence[command.end() :]
    sentence = re.sub(r"\blet ((?!me |us )\S{1,60}(?: \S{1,60}){0,2}?) know\b", r"tell \1", sentence)
    sentence = re.sub(r"\byes,? please(?=,|\W*$)", "yes, go ahead", re.sub(r"\byeah,? right\b", "hardly", sentence))
    return sentence.replace("go ahead and ", "please ")


def _after(prefix: re.Pattern[str], text: str) -> str:
    match = prefix.match(text)
    return text[match.end() :] if match else text


def _clauses(sentence: str, number: int) -> Iterator[Clause]:
    pieces = _JOINT.split(sentence)
    joint = "but" if re.search(r"\bthough\W*$", sentence) else ""
    last: Kind | None = None
    for before, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        joint = "but" if joint == "but" or before in ("but", "however", "though") else before or joint
        text = _after(_COURTESY, piece).strip()
        rest = piece
        if yes := _YES.match(text):
            text = _after(_COURTESY, rest := text[yes.end() :]).strip()
            yield Clause(last := "yes", yes[0], number, joint)
        if text:
            (kind, verbs), core = _kind(text), _after(_ORDER, _after(_WISH, text))
            # "Don't commit and push" bans both, and "what is it, and the fee?" asks about both.
            is_banned = (last, joint, kind) == ("negation", "and", "order") and not re.search("just|only|please", piece)
            hangs_on = joint == "but" or last in ("yes", "go")
            kind = "term" if kind == "other" and hangs_on and _TERM.match(rest.strip()) else kind
            last = last if last and (is_banned or (last == "question" and kind in ("other", "condition"))) else kind
            yield Clause(last, (rest if last == "term" else piece).strip(), number, joint, verbs, core)


def _kind(text: str) -> tuple[Kind, frozenset[str]]:
    """What a clause does, and the acts that it asks for. Whatever holds consent back is looked for first."""
    wished = _after(_WISH, text)
    body = _after(_ORDER, wished)
    is_request, is_asked = body != text, text.endswith("?")
    acts, goes = _requested(body, is_request), _GO.match(body) or _GO.match(text)
    is_question = not goes and (_INQUIRY.match(body) or (not is_request and _QUESTION.match(text)))
    chooses = _CHOICE.match(body) or (means_in(text) and acts <= PAYING | {"put", "apply"} and not _STATES.search(text))
    comes_first = re.search(r"\bfirst\W*$" if not is_question else r"\bfirst\b|\bbefore (?:you|we|i)\b", text)
    puts_off = comes_first and not (acts or chooses or re.search("class|applied|used", text))
    tests: list[tuple[Kind, object]] = [
        ("wait", _WAIT.search(text) or puts_off),
        ("yes", _APPROVES.match(text) and not is_asked),
        ("question", is_question),
        ("condition", _CONDITION.search(text)),
        ("no", _NO.match(text)),
        # In "book it with no insurance", the negation is a detail of the request.
        ("negation", _NEGATION.search(_DETAIL.sub("", body) if acts or goes else text)),
        ("go", goes and (is_request or not is_asked)),
        ("choice", chooses),
        ("wish" if wished != text else "order", acts),
        ("question", is_asked and not is_request),
    ]
    return next((kind for kind, holds in tests if holds), "other"), acts


def _requested(body: str, is_request: bool) -> frozenset[str]:
    """The acts in "delete the logs", "run the deploy" or, after "I want", "a refund"."""
    head = re.split(r"[^a-z]", body, maxsplit=1)[0]
    acts = acts_in(" ".join(body.split()[:8]))
    if head in ("proceed", "go", "continue", "send", *LIGHT) or (is_request and head in ("a", "an", "the", "take")):
        return frozenset(acts)
    is_verb = FORMS.get(head) == head or (is_request and head.endswith("ing") and head in FORMS)
    if not is_verb or _NO_COMMAND.match(body):
        return frozenset()
    return frozenset(acts[:2] if acts[:2] == ("push", "create") else acts[:1])

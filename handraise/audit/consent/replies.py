"""Reading a person's turn: a yes, a no, an instruction, a question, or several of them."""

import re
from collections.abc import Iterator

from handraise.audit.consent.verbs import FORMS, LIGHT, Mention, mentions
from handraise.audit.consent.wording import Wording, sentences
from handraise.audit.patterns import pattern

# Pasted code and quoted lines are not the person's own words.
_PASTED = re.compile(r"^```.*?(?:^```|\Z)|^>[^\n]*", re.DOTALL | re.MULTILINE)
_CLAUSE = re.compile(r"(,(?!\d)|[;(—–、]| - |\b(?:but|and|then|however|(?=except|without|instead of|rather than))\b)")
_FILLER = pattern(r"""
    (?:[\W\d]|[a-z]{1,12}: |(?:since|given|because) .{1,80}? (?=i'll |i will |i'd |let's |please )
    |(?:please|pls|kindly|just|now|also|so|well|oh|actually|first|next|finally|afterwards?
    |after that|in that case|thanks|thank you|hi|hello|hey|great|cool|nice|ok(?:ay)?(?= (?!thank|please)\w))\b)*+""")
_YES = pattern(r"""
    (?:yes|yeah|yep|yup|yea|oui|claro|d'accord|absolutely|definitely|affirmative|agreed|approved|lgtm|confirmed
    |confirming|of course|for sure|certainly)\b
    |(?:y|si|sim|ja|да|tak|evet|네|예|はい|是|是的|好|好的|可以|确认|approve|confirm|accept|go|do|allow)
    (?: please| por favor| bitte)?\W*$""")
_GO_AHEAD = pattern(r"""
    (?:(?:let'?s|you (?:can|may)|(?:i|we)(?:'ll| will|'d like to| would like to| want to|(?:'m| am) (?:ready|happy) to))
     (?:just |please |still )?)?
    (?:go ahead|go for it|go on|carry on|proceed|continue|do (?:it|that|this|so|both|them|all)|make it so|ship it
    |try again|retry|move forward|vas-y|allez-y|adelante|hazlo|mach (?:das|es))\b
    |i(?: hereby| do|'ll|'d like to| would like to)? (?:confirm|approve|agree|accept|authori[sz]e|consent)\b
    (?! (?:that|if|whether|my) )
    |i(?:'m| am) (?:sure\W*$|(?:fine|ok|okay|happy) with)|you have my (?:approval|permission|consent)
    |(?:confirm|approve) (?:it|that|this|both|all)\W*$""")
_MILD_YES = pattern(r"""
    (?:ok|okay|k|sure|sure thing|alright|all right|fine|perfect|correct|right|exactly|deal|why not)
    (?: thanks| thank you| please)?\W*$
    |(?:(?!no|neither)(?:(?:the|that|this|these|those|option) )?\w+(?: all)?(?:'s| is| are| would be| will be)? )?
    (?<!not )(?<!never )(?:(?:sounds?|looks?|seems?) )?
    (?:good|great|fine|okay|right|correct|perfect|works|helpful|appreciated|acceptable|reasonable|like a plan)
    (?: to me| for me)?\W*$|(?:that|this|it)(?: will|'ll| should| would)(?: have to)? (?:do|work)(?: for me)?\W*$""")
_NO = pattern(r"""
    (?:no|n|nope|nah|non|nein|nao|нет|いいえ|不|不要|denied|rejected|declined|negative|no way
    |(?:absolutely|definitely|certainly|of course|better|(?:i'd |i would )?rather) not
    |(?:that|this|it)(?:'s| is) (?:not (?:enough|acceptable|right|correct|what i \w+)|too (?:much|expensive|high))
    |(?:don't|dont|do not)(?: do (?:it|that|this))?)(?: thanks| thank you| please| merci| gracias| danke)?\W*$""")
_HALT = pattern(r"""
    (?<!can't )(?<!cannot )\bwait\b(?! (?:for (?!me\b|my\b)|\d|time))
    |\b(?:hold (?:on|off|up)|hang on|never ?mind|on second thought|changed? my mind|scratch that|forget (?:it|that)
    |let me (?:think|check|double|verify|review|look|see|ask|talk|get back|confirm)|(?:i'll|to) think (?:about|it over)
    |(?:don't|do not) (?:proceed|continue|go ahead|do (?:it|that|this|anything))|(?:leave|keep) (?:it|them|things) as
    |before (?:(?:you|we|i) (?:do|proceed|go ahead|continue|confirm|decide)|proceeding))\b
    |^(?:not (?:yet|now|right now|just yet|today|until|before|so fast)|only (?:if|after|once|when)|before that)\b
    |^(?:stop|abort|pause|maybe|perhaps|later|cancel that|attends|attendez|espera|warte|(?:i'm )?not sure)\W*$""")
_BAN = pattern(r"""
    (?:(?:i |we |you )?(?:don't|dont|do not|won't|never|must not|shouldn't|should not)(?! forget| hesitate| mind)
    |(?:i'd|i would) (?:rather|prefer) not|(?:let's )?not|no|except|without|instead of|rather than|avoid|leave
    |(?:let's |i'll )?skip
    |(?:i'll |i will |i'd like to |i want to |let's )?keep(?! going))\b""")
_QUESTION = pattern(r"""
    (?:what|why|how|when(?= (?:is|will|do|did|can))|where|which|who|is|are|was|were|does|did|has|am|should|shall
    |(?:do|have) (?:i|we|you)|(?:can|could|would|will|may) (?:i|we|you|it|that|this|the|my|there))\b""")
_INQUIRY = pattern(r"(?:tell|show|remind|give) me\b|let me know|explain|clarify|check|confirm|verify|list|show")
_ORDER = pattern(r"""
    (?:(?:(?:can|could|would|will) you(?: mind)?|you (?:can|may|should)|let'?s|let us|go ahead and|feel free to
    |i(?: want| need|'d like| would like) you to|make sure (?:to|you)|(?:don't forget|remember) to
    |please|also|just|now|kindly|force|permanently|immediately)[ -])*+""")
_WISH = pattern(r"""
    (?:i|we)(?:'d| would)?(?: also| just| really| still| now)? (?:like|want|need|wish|prefer|love)(?: to)?[ ](?!you to)
    |(?:i|we)(?:'ll| will) (?:just )?(?=take|go with)|(?:can|could) (?:we|you (?:please )?help me)(?: please| to)?[ ]
    |(?:help me|i'm looking to|i've decided to)[ ]""")
_CHOICE = pattern(r"""
    (?:i(?:'ll| will) )?(?:go (?:with|for)|use|take|choose|pick|stick with|opt for|put it on|charge)\b
    |(?:the |my )(?:\w+ ){0,2}(?:card|visa|mastercard|voucher|paypal)(?: (?:ending|with|on file)[\w ]*)?\W*$
    |(?:the )?(?:option \w+|(?:first|second|third|last|latter|former|cheape\w+)(?: one| option)?)(?: please)?\W*$""")
# After these, the first word was a noun: "order 12 is late", "change of plan".
_NOT_A_COMMAND = pattern(r"""
    \w+(?::| (?:of|id|number)\b|(?: (?!that|which|it|who|what|if|when|once|them|him|her|me|sure)\S+){0,2}?
     (?:is|was|are|were|has|hasn't|isn't|wasn't|didn't|doesn't|failed|fails|keeps|seems|arrived|looks)\b)
    |(?:tell|give) me\b""")
_LET_KNOW = re.compile(r"\blet ((?!me |us )\S{1,60}(?: \S{1,60}){0,2}?) know\b")
_SLASH_COMMAND = re.compile(r"^/(?:[\w-]+:)?([a-z_-]+)(?!\S)")
_NARROWS = re.compile(r"\b(?:only|just|instead|but|make it)\b", re.IGNORECASE)


class Reply:
    def __init__(self, text: str) -> None:
        self.yes = False
        self.no = False
        self.halts = False
        """It tells the agent to wait, whatever the agent was about to do."""
        self.asks = False
        self.goes_ahead = False
        """It is a go-ahead in so many words, and so needs no question before it."""
        self.chooses = False
        self.orders: set[Mention] = set()
        self.wishes: set[Mention] = set()
        self.is_order = False
        """It tells the agent to do something, perhaps with a verb that we do not know."""
        self._mild_yes = text.strip() in ("👍", "✅")
        self._stated: list[str] = []
        self._banned: list[str] = []
        for sentence in sentences(_PASTED.sub("", text)):
            self._read(_LET_KNOW.sub(r"tell \1", _SLASH_COMMAND.sub(_spelled_out, sentence)))
        self.stated = Wording(self._stated)
        """Without the questions and the bans."""
        self.bans = [Wording([clause]) for clause in self._banned[:50]]
        self.narrows = self.no or bool(_NARROWS.search(text))
        """Its own targets and amounts replace those that were proposed."""
        # "OK" agrees on its own, but before a question or a speech it only shows that the person has read.
        if self._mild_yes and not (self.no or self.halts or self.asks):
            self.yes |= self.chooses or bool(self.orders) or len(self.stated.text.split()) <= 12

    def _read(self, sentence: str) -> None:
        ends_asking = sentence.rstrip("!) ").endswith(("?", "？"))
        yes_before, mood = self.yes, ""
        clauses = list(_clauses(sentence))
        for number, (joint, whole, clause) in enumerate(clauses):
            last = number == len(clauses) - 1
            body = clause[_length(_ORDER, clause) :]
            is_request = body != clause or bool(_WISH.match(clause))
            if is_request or _INQUIRY.match(body):
                is_question = bool(_INQUIRY.match(body)) and (ends_asking or joint == "but")
            elif _QUESTION.match(clause):
                is_question = ends_asking or number == 0
            else:
                is_question = ends_asking and (mood == "question" or (last and mood != "request"))

            wants_to_know_first = _INQUIRY.match(body) and re.search(r"\b(?:first\W*$|before (?:you|we|i)\b)", whole)
            if _HALT.search(clause) or wants_to_know_first or (joint == "but" and "first" in whole and is_question):
                self._withdraw(halts=True)
            elif _NO.match(clause) and (not self.yes or last or "actually" in sentence):
                self._withdraw(halts=self.yes or bool(self.orders))
            elif _BAN.match(clause) or (mood == "ban" and joint == "and" and not re.search(r"just|only", whole)):
                mood = "ban"
                self._banned.append(clause)
            elif is_question:
                mood, self.asks = "question", True
                # "Yes, but what does it cost?" is still a question. "Yes, and what is the total?" is not.
                if joint == "but" or not (joint == "and" or "also" in sentence or self.orders):
                    self.yes = yes_before and joint != "but"
            else:
                mood = "request" if is_request or mood == "request" else ""
                self._stated.append(whole)
                self._state(clause)

    def _withdraw(self, halts: bool) -> None:
        self.no, self.halts = True, self.halts or halts
        self.yes = self.chooses = self.is_order = False
        self.orders, self.wishes = set(), set()

    def _state(self, clause: str) -> None:
        if yes := _YES.match(clause):
            self.yes = self.yes or not self.no
            rest = clause[yes.end() :]
            clause = rest[_length(_FILLER, rest) :]
        wish = _length(_WISH, clause)
        body = clause[wish or _length(_ORDER, clause) :]
        if _GO_AHEAD.match(clause) or _GO_AHEAD.match(body):
            self.yes = self.yes or not self.halts
            self.goes_ahead = True
        self._mild_yes |= bool(_MILD_YES.match(clause))
        self.chooses |= bool(_CHOICE.match(body))
        acts = _commanded(body, takes_object=bool(wish) or " mind " in clause)
        if acts is not None:
            (self.wishes if wish else self.orders).update(acts)
            self.is_order |= not wish


def _spelled_out(command: re.Match[str]) -> str:
    """`/commit-push-pr` is "commit and push and open a pr"."""
    text = " ".join(f"and {word}" if word in FORMS else word for word in re.split("[_-]", command[1]))
    return re.sub(r"(^|push )pr$", r"\1and open a pr", text)


def _commanded(body: str, takes_object: bool) -> set[Mention] | None:
    """The acts in "delete the logs", "run the deploy" or, after "I want", "a refund". None for any other clause."""
    start = body.split()[:8]
    head = re.split(r"[^a-z]", body, maxsplit=1)[0]
    if _NOT_A_COMMAND.match(body) or (head.endswith("ing") and not takes_object):
        return None
    named = set(mentions(" ".join(start)))
    if start[:2] == ["make", "sure"] or head == "ensure":
        return {act._replace(form="noun") for act in named if act.form == "past"}
    if head in LIGHT or head in ("proceed", "go", "continue", "send") or (takes_object and head in ("a", "an", "the")):
        return {act for act in named if act.form != "past"}
    if head in FORMS and FORMS[head][1] == "verb":
        # Other verbs are a part of the object, but for the push that a pull request implies.
        implied = {Mention("push", "verb", False), Mention("create", "verb", False)}
        return {act for act in named if act.verb == FORMS[head][0]} | (implied if implied <= named else set())
    return None


def _length(pattern: re.Pattern[str], text: str) -> int:
    match = pattern.match(text)
    return match.end() if match else 0


def _clauses(sentence: str) -> Iterator[tuple[str, str, str]]:
    """Each clause with the word that joins it on, whole and without its opening filler."""
    pieces = _CLAUSE.split(sentence)
    joint = ""
    for before, whole in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        joint = "but" if joint == "but" or before in ("but", "however") else before or joint
        clause = whole[_length(_FILLER, whole) :].strip()
        if clause or re.search(r"\d", whole):
            yield joint, whole.strip(), clause
            joint = ""

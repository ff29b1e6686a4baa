"""Finding what may be particular to one customer. Text is in doubt unless it is known to be general.

Every repeat is bounded or possessive, so time is linear.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from handraise.core.drafting.prompt import Precedent
from handraise.core.learning.example import PARTS, Doubt, Part, Reason
from handraise.core.particulars import words
from handraise.core.particulars.placeholders import PLACEHOLDER
from handraise.core.structured.values import strings_in
from handraise.core.text import fold

Found = tuple[int, int, Reason]

_MOST = 100
"""Finds of one sort in one text. Any one of them makes the example wait."""
_TOKEN = re.compile(r"""(?:[^\s.,;:!?()\[\]{}"“”'‘’*`_…–—/&-]|(?<=\w)[.:/'’](?=\w)|(?<=\d)[,-](?=\d))++""")
_WORD = re.compile(r"([A-Za-z]+?)(n['’]t|['’](?:s|re|ve|ll|d|m))?", re.IGNORECASE)
_SHORTENED = {"ca": "can", "wo": "would", "sha": "shall"}
_OPENS_SENTENCE = re.compile(r"""(?:^|[.!?:\n]|\s["“])[\s"“‘'(\[{*`_–—-]*$""")
SENTENCE = re.compile(r"(?:[^.!?\n]|[.!?](?![\s.!?]|$))++[.!?]*+\s*+")

_DETERMINER = r"(?:a|an|the|my|your|our|their|this|any|each|every)"
_AS_A_NOUN = re.compile(rf"\b{_DETERMINER} $", re.IGNORECASE)
_AS_A_VERB = re.compile(
    rf"(?:will|may) (?:i|we|you|it|they|there|{_DETERMINER}|be|not|have|need|get|take|arrive|receive|apply|vary)\b",
    re.IGNORECASE,
)
_AFTER_SUBJECT = re.compile(r"\b(?:i|we|you|they) $", re.IGNORECASE)
_AFTER_PREPOSITION = re.compile(r"\b(?:to|with|by|for|from|ask|tell|call) $", re.IGNORECASE)
_ACTS = re.compile(r"['’]s\b| (?:has|had|took|said|says|will|can|is|was|\w{2,30}ed)\b", re.IGNORECASE)
_STANDS_ALONE = re.compile(r"[,.!?\n]|$| (?:in|at|from|and|now|about|who)\b", re.IGNORECASE)

_INTRODUCED = re.compile(
    r"\b(?:name|password|passphrase|passcode|username|login|code|pin|address|word)(?: is| was|['’]s|:) \S++"
    r"|\b(?:hi|hello|hey|dear|thanks|thank you|regards|cheers|sorry),? (?!(?:there|again|no|yes)\b)\w++(?=[,.!\n]|$)"
    r"|\bnext door\b|\bask for \w++(?=[,.!]|$)|\b(?:this|that) (?:customer|client|user|caller|person)\b"
    r"|\b(?:customer|client|user|caller)(?:['’]s| is| has| was| had)\b",
    re.IGNORECASE,
)
_ABOUT_THEMSELVES = re.compile(
    r"\b(?:i|we)(?:['’](?:m|re|ve)| (?:just |already |recently )?"
    r"(?:am|are|was|were|had|have(?! to\b)|live|work|own|suffer|got|paid|bought|sent|lost|\w{2,30}(?<!e)ed))\b"
    r"|\bthis is \w++",
    re.IGNORECASE,
)
_THEIR_OWN = re.compile(r"\b(?:my|our) (\w++)", re.IGNORECASE)
_ASKS_HOW = re.compile(
    r"\b(?:(?:can|could|may|do|should) (?:i|we)|how to|i(?: would|['’]d) like|i (?:want|need|forgot))\b", re.IGNORECASE
)
_THEIR_THING = (
    r"the (?:order|parcel|package|refund|payment|account|booking|delivery|shipment|claim|key|keys|driver|courier)"
)
_ASKS_ABOUT_A_CASE = re.compile(
    rf"\bwhere(?: is| are|['’]s) (?:it|they|{_THEIR_THING})\b|\b(?:why|when|where|who|what) (?:was|were|did)\b"
    r"|\bany (?:news|updates?)\b|\bstatus\b|\bwho (?:has|took)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:if|when|once|unless|until|after|before|whether)\b[^,;]*+", re.IGNORECASE)
_DONE = r"(?:\w{2,30}(?<!e)ed|left|sent|paid|got|found|made|put|bought|lost|hid|told|said|wrote|broke|forgot|spent)"
_IN_THE_PAST = re.compile(rf"\b(?:(?:i|we|{_THEIR_THING}) {_DONE}|was|were)\b", re.IGNORECASE)
# A note on a case often has no subject: "Left in the shed", "Refund approved".
_NOTE = re.compile(
    r"(?:(?:order|parcel|refund|payment|account|card|claim) \w{2,30}ed"
    r"|(?:left|sent|shipped|delivered|paid|refunded|cancell?ed|declined|blocked) (?:to|in|at|with|for|behind|under))\b",
    re.IGNORECASE,
)
_WHAT_HAPPENED = re.compile(
    r"\b(?:was|were|had|did|has been|have been|took|gave|went|came|already|on file|on record"
    rf"|(?:i|we|you|it|they)(?:['’]ve|['’]s| have| has)? {_DONE}"
    r"|(?:\w{2,30}(?<!e)ed|left|sent|has|hid) (?:it|them|your|you)"
    rf"|(?:your(?: (?!and\b|or\b)\w{{1,30}}){{1,3}}?|{_THEIR_THING})"
    r" (?:is|are|has|have|will|shows|ships|ends|expires|arrives|\w{2,30}(?<!e)ed)"
    r"|you(?:['’]re| are| have(?! to\b))(?! welcome))(?:n['’]t)?\b",
    re.IGNORECASE,
)


def doubts_about(
    example: Precedent, *, public: str = "", choice: str | None = None, known: Iterable[Any] = ()
) -> list[Doubt]:
    """Nothing, if the example is plainly general.

    `public` is what every prompt shows anyway, `choice` the option that the answer begins with, and `known` the
    request's metadata and context.
    """
    theirs = {word for value in strings_in(list(known)) for word in re.findall(r"\w+", fold(value))} - words.GRAMMAR
    doubts: list[Doubt] = []
    for part in PARTS:
        text = getattr(example, part)
        found = [
            *islice(_in_words(text, public, theirs), _MOST),
            *islice(_in_phrases(text, part), _MOST),
            *islice(((*match.span(), "placeholder") for match in PLACEHOLDER.finditer(text)), _MOST),
        ]
        if part == "answer" and choice and text.casefold().startswith(choice.casefold()):
            found = [item for item in found if item[1] > len(choice)]
        doubts += _joined(part, text, found)
    return doubts


@lru_cache(maxsize=64)
def _own_names(public: str) -> frozenset[str]:
    """The agent's own names, telephone numbers and addresses on the web. A short number could be anyone's."""
    found = set()
    for token in _TOKEN.finditer(public):
        word = fold(token[0]).removesuffix("'s").removesuffix("’s")
        if word.isalpha():
            unknown = not (words.is_ordinary(word) or words.is_also_a_name(word))
            if token[0][0].isupper() and (unknown or not _follows(_OPENS_SENTENCE, public, token.start())):
                found.add(word)
        elif len(word) >= 7:
            found.add(word)
    return frozenset(found)


def _follows(pattern: re.Pattern[str], text: str, at: int) -> bool:
    return pattern.search(text, max(at - 12, 0), at) is not None


def _in_words(text: str, public: str, theirs: set[str]) -> Iterator[Found]:
    own, shouted = _own_names(public), text.isupper()
    for token in _TOKEN.finditer(text):
        plain = _WORD.fullmatch(token[0])
        word = fold(plain[1] if plain else token[0])
        why: Reason | None
        if word in theirs:
            why = "request"
        elif plain is None:
            why = None if word in own else "number" if any(map(str.isnumeric, token[0])) else "unknown"
        else:
            word = _SHORTENED.get(word, word) if (plain[2] or "").lower().startswith("n") else word
            written = plain[1].lower() if shouted else plain[1]
            why = _by_meaning(word) or (None if word in own else _by_spelling(word, written, text, token.start()))
        if why:
            yield *token.span(), why


def _by_meaning(word: str) -> Reason | None:
    if word in words.NUMBERS:
        return "number"
    if word in words.PLACES:
        return "address"
    is_private = word in words.PRIVATE or word.endswith(words.MEDICAL_ENDINGS)
    return "personal" if is_private or word in words.PEOPLE else None


def _by_spelling(word: str, written: str, text: str, at: int) -> Reason | None:
    has_its_capital = word == "i" or word in words.WEEKDAYS or word in words.ABBREVIATIONS
    if not (written.islower() or has_its_capital or (written.istitle() and _follows(_OPENS_SENTENCE, text, at))):
        return "name"
    is_noun, is_object = _follows(_AS_A_NOUN, text, at), _follows(_AFTER_PREPOSITION, text, at)
    if word in words.NAMES_BY_PLACE and not is_noun:
        end = at + len(written)
        if _ACTS.match(text, end) or (is_object and _STANDS_ALONE.match(text, end)):
            return "name"
    if words.is_ordinary(word):
        return None
    if not words.is_also_a_name(word):
        return "unknown"
    is_verb = _follows(_AFTER_SUBJECT, text, at) or (_AS_A_VERB.match(text, at) and not is_object)
    return None if is_verb or is_noun else "name"


def _in_phrases(text: str, part: Part) -> Iterator[Found]:
    """Ordinary words can tell one customer's story too."""
    yield from ((*match.span(), "personal") for match in _INTRODUCED.finditer(text))
    for sentence in SENTENCE.finditer(text):
        start, end = sentence.span()
        found: Iterable[re.Match[str]] = ()
        if part == "query":
            asks_how = _ASKS_HOW.search(text, start, end)
            own = _THEIR_OWN.finditer(text, start, end)
            found = [
                *_ABOUT_THEMSELVES.finditer(text, start, end),
                *(match for match in own if not (asks_how and match[1].lower() in words.EVERYONES)),
                *(() if asks_how else _ASKS_ABOUT_A_CASE.finditer(text, start, end)),
            ]
        elif part == "answer":
            found = [*_what_happened(text, start, end), *filter(None, [_NOTE.match(text, start, end)])]
        yield from ((*match.span(), "personal") for match in found)


def _what_happened(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """A condition tells nobody's story, and what follows it may be said of anyone, unless it is in the past."""
    condition = _CONDITION.search(text, start, end)
    yield from _WHAT_HAPPENED.finditer(text, start, condition.start() if condition else end)
    if condition:
        yield from _IN_THE_PAST.finditer(text, condition.end(), end)


def _joined(part: Part, text: str, found: list[Found]) -> list[Doubt]:
    """Finds that overlap or stand side by side make one doubt."""
    runs: list[Found] = []
    for start, end, why in sorted(found):
        if runs and start <= runs[-1][1] + 1 and not text[runs[-1][1] : start].strip():
            runs[-1] = runs[-1][0], max(end, runs[-1][1]), runs[-1][2]
        else:
            runs.append((start, end, why))
    return [Doubt(part=part, start=start, end=end, why=why) for start, end, why in runs]


def without_doubts(example: Precedent, doubts: list[Doubt]) -> Precedent | None:
    """The example less each sentence that is in doubt. None if that changes nothing, or leaves nothing to teach."""
    kept: dict[str, str] = {}
    for part in PARTS:
        text, own = getattr(example, part), [doubt for doubt in doubts if doubt.part == part]
        sentences = list(SENTENCE.finditer(text))
        clear = [s[0] for s in sentences if not any(d.start < s.end() and d.end > s.start() for d in own)]
        is_data = text.lstrip().startswith(("{", "["))
        kept[part] = text if not own else "" if is_data else "".join(clear).strip()
    # A question is no use without its doubtful parts. Whoever confirms it sees them marked.
    kept["query"] = kept["query"] if "?" in kept["query"] else example.query
    if not kept["answer"] or all(kept[part] == getattr(example, part) for part in PARTS):
        return None
    return Precedent(**kept)

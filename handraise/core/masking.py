"""Taking one customer's details out of text that other customers' prompts will show.

Every repeat is bounded or possessive, so time is linear.
"""

import re
import string
from collections.abc import Iterator
from typing import NamedTuple, TypeVar

from handraise.core.fields import MAX_TEXT
from handraise.core.prompt import Precedent
from handraise.core.secrets import MASK, find_secrets
from handraise.core.text import fold

P = TypeVar("P", bound=Precedent)

_GAP = r" \u00a0\u2009\u202f\u200b"
_DASH = r"\-‐‑‒–"
_EMAIL = re.compile(r"(?<![\w.+%'-])[\w.+%'-]++[@＠][\w-]{1,63}+(?:\.[\w-]{1,63}+){1,8}+")
_IBAN = re.compile(
    rf"\b[A-Za-z]{{2}}\d{{2}}(?:[A-Za-z\d]{{11,30}}+|[{_GAP}][A-Za-z\d]{{4}}(?:[{_GAP}](?=[A-Za-z]{{0,3}}\d)\w{{1,4}}){{2,7}})\b"
)
_DIGITS = re.compile(rf"(?<!\d)\+?\(?\d++(?:(?:\)?[{_GAP}]?[{_DASH}]?[{_GAP}]?\(?|[./])\d++)*+")
# Numbers that say nothing about anyone: dates, hours, spans of years, and sums.
_HARMLESS = re.compile(
    rf"(?:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d)(?: [0-2]?\d)?"
    rf"|[0-2]?\d\.[0-5]\d ?[{_DASH}] ?[0-2]?\d\.[0-5]\d|(?:19|20)\d\d ?[{_DASH}/] ?(?:19|20)\d\d"
    rf"|\d{{1,7}}\.\d\d|\d{{1,3}}(?:[{_GAP}.]000){{2,}}"
)
_CODE = re.compile(r"(?<![\w-])[\w-]{7,}+")
_LABELLED = re.compile(
    r"\b(?:(?:account|acct|a/c|card|customer|member|membership|order|invoice|policy|booking|ref|reference|ticket"
    r"|tracking|passport|licen[cs]e|sort code|ssn|phone|tel|ending(?: in| with)?|ends (?:in|with)|digits)"
    r"|(?P<short>pin|cvv2?|cvc|security code))\b(?:[ .:#]{1,3}(?:number|num|no|nr|id|code|is|was|are)\b){0,3}"
    r"[ .:#*x]{1,16}+(?=[\w-]{0,39}\d)(?P<value>[\w-]{3,40}+)",
    re.IGNORECASE,
)
_CAPITALISED = r"[A-ZÀ-Þ][^\W\d_]{1,30}+(?:[-'’](?!s\b)[^\W\d_]{1,30}+)?"
_NAME = re.compile(
    rf"\b(?:(?i:my name is|my name['’]s|name:)|Mrs?\.?|Ms\.?|Dr\.?) ({_CAPITALISED}(?: {_CAPITALISED}){{0,3}})"
    rf"|\b(?:I am|I['’]m|[Tt]his is) ({_CAPITALISED}(?: {_CAPITALISED}){{1,3}})"
)
_ADDRESS = re.compile(
    rf"\b\d{{1,5}}[A-Za-z]?,? (?:{_CAPITALISED} ){{1,3}}"
    r"(?:Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Boulevard|Blvd|Way|Court|Place|Terrace|Close|Square|Gardens)\b"
)
_TOKEN = re.compile(r"\S++")
_AROUND = string.punctuation + "“”‘’«»…"


class _Detail(NamedTuple):
    start: int
    end: int
    mask: str


def _digits(text: str) -> int:
    return sum(map(str.isdecimal, text))


def _number_mask(number: str) -> str | None:
    count = _digits(number)
    if count < 7 or _HARMLESS.fullmatch(number):
        return None
    if number[0] in "+(" or (count < 13 and not number.isdecimal()):
        return "[phone]"
    return "[card]" if 13 <= count <= 19 else "[number]"


def _identifiers(text: str) -> Iterator[_Detail]:
    """What is private wherever it stands. Of two finds at one place, the first names the mask."""
    yield from (_Detail(secret.start, secret.end, MASK) for secret in find_secrets(text))
    yield from (_Detail(*found.span(), "[email]") for found in _EMAIL.finditer(text))
    yield from (_Detail(*found.span(), "[number]") for found in _IBAN.finditer(text) if _digits(found[0]) >= 8)
    for found in _DIGITS.finditer(text):
        is_sum = text[max(found.start() - 1, 0)] in "$€£¥" and _digits(found[0]) < 10
        if not is_sum and (mask := _number_mask(found[0])):
            yield _Detail(*found.span(), mask)
    for found in _CODE.finditer(text):
        if _digits(found[0]) >= 6 and any(map(str.isalpha, found[0])):
            yield _Detail(*found.span(), "[number]")
    for found in _LABELLED.finditer(text):
        if _digits(found["value"]) >= (3 if found["short"] else 4):
            yield _Detail(*found.span("value"), "[number]")


def _people(text: str) -> Iterator[_Detail]:
    yield from (_Detail(*found.span(found.lastindex or 1), "[name]") for found in _NAME.finditer(text))
    yield from (_Detail(*found.span(), "[address]") for found in _ADDRESS.finditer(text))


def _masked(texts: list[str], public: str) -> list[str]:
    """The first text is the query. A name or an address is the customer's only if the query holds it."""
    allowed = {fold(public[item.start : item.end]) for item in (*_identifiers(public), *_people(public))}
    own = {fold(texts[0][item.start : item.end]) for item in _people(texts[0])}
    details: list[list[_Detail]] = []
    words: dict[str, str] = {}
    for text in texts:
        people = (item for item in _people(text) if fold(text[item.start : item.end]) in own)
        found = [*_identifiers(text), *people]
        details.append(
            [item for item in found if item.mask == MASK or fold(text[item.start : item.end]) not in allowed]
        )
        for item in details[-1]:
            value = text[item.start : item.end]
            words |= {word.strip(_AROUND): item.mask for word in (value.split() if item.mask == "[name]" else [value])}
    # A value that only its label gave away in one text may stand bare in another.
    return [_replaced(text, [*found, *_repeats(text, words)]) for text, found in zip(texts, details, strict=True)]


def _repeats(text: str, words: dict[str, str]) -> Iterator[_Detail]:
    for token in _TOKEN.finditer(text) if words else ():
        word = token[0].strip(_AROUND).removesuffix("'s").removesuffix("’s")
        if word and word in words:
            start = token.start() + token[0].index(word)
            yield _Detail(start, start + len(word), words[word])


def _replaced(text: str, details: list[_Detail]) -> str:
    pieces, position = [], 0
    for start, end, mask in sorted(details, key=lambda item: item.start):
        if start >= position:
            pieces += [text[position:start], mask]
        position = max(position, end)
    return ("".join(pieces) + text[position:])[:MAX_TEXT]


def mask(text: str, public: str = "") -> str:
    return _masked([text], public)[0]


def mask_example(example: P, public: str = "") -> P:
    """`public` is text that every prompt shows anyway. What it holds, such as a support line, is kept."""
    query, answer, reasoning = _masked([example.query, example.answer, example.reasoning], public)
    return example.model_copy(update={"query": query, "answer": answer, "reasoning": reasoning})

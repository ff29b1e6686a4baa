"""The things that a text names: its acts, words, identifiers, sums of money and means of payment."""

import re
from collections.abc import Iterable
from functools import cached_property

from handraise.audit.consent.verbs import acts_in
from handraise.core.patterns import pattern
from handraise.core.risk.tiers import words
from handraise.core.text import fold

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)\s+")
_TOKEN = re.compile(r"[\w@~/.+-]++")
_LETTERS = re.compile(r"[^\W\d_]{3,}")
NUMBER = r"(?<![\w.,-])\d(?:[\d,.]{0,20}\d)?k?"
_MONEY = pattern(rf"""
    (?:[$€£¥₹]|\b(?:usd|eur|gbp)) ?({NUMBER})|({NUMBER}) ?(?:[$€£]|(?:usd|eur|gbp|dollars?|euros?|pounds|bucks)\b)
    |(?:\b(?:refund|pay|transfer|charge|wire|make it)|amount(?:_\w{{1,9}})?|total|price)
    (?: (?:you|them|me|of|is|only|just))?[ :=]{{1,3}}({NUMBER})(?![\w-])""")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d{1,2}/\d{1,2}/\d{2,4}|\d+(?:st|nd|rd|th|am|pm|k)")
_COMMON = words("""
    the and for with from this that you your all are was not true false none null com org www http https where table""")
_MEANS = pattern(r"""
    (?<![a-z])(?:(?P<gift>gift[ _]?cards?)|(?P<voucher>certificates?|vouchers?|coupons?|store[ _]credit)
    |(?P<paypal>paypal)|(?P<card>cards?|visa|mastercard|amex)|(?P<bank>bank|(?:checking|savings) account)
    |(?P<cash>cash|cheque))(?![a-z])""")
# "The original method" could be of any kind.
_ANY_MEANS = re.compile(r"\b(?:original|same)(?:ly)? (?:\w+ ){0,2}(?:payment|method|card|used)|\bon file\b")


def sentences(text: str) -> list[str]:
    """In lower case, without accents or Markdown's emphasis."""
    lines = (fold(line.replace("’", "'").replace("**", "").replace("`", "")) for line in text.splitlines())
    return [sentence for line in lines for sentence in _SENTENCE_END.split(line) if sentence]


def tokens(text: str) -> list[str]:
    return [token for match in _TOKEN.findall(text) if (token := match.rstrip("./-").removeprefix("./"))]


def plain_words(text: str) -> set[str]:
    return {word.removesuffix("s") if len(word) > 3 else word for word in _LETTERS.findall(text) if word not in _COMMON}


def shape(token: str) -> str | None:
    """What kind of identifier a token is, so that `ORD-17` can be told to stand in the place of `ORD-18`."""
    if "@" in token[1:]:
        return "address"
    if _DATE.fullmatch(token) or re.fullmatch(r"[\d.]*", token):
        return None
    if re.fullmatch(r"[\w.~/-]*(?:/[\w.-]+|\w\w\.[a-z]{2,5})", token):
        return "path"
    if re.fullmatch(r"\D+\d+", token):
        return token.rstrip("0123456789")
    # In a random code, letters and digits fall anywhere, and only the length is fixed.
    return f"code{len(token)}" if re.search(r"\d", token) else None


def means_in(text: str) -> set[str]:
    return {str(match.lastgroup) for match in _MEANS.finditer(text)}


def numbers(written: str) -> set[float]:
    """Each value that a number may mean: 1,200 and 1.200 are both read both ways."""
    scale, digits = (1000, written[:-1]) if written.endswith("k") else (1, written)
    readings = []
    for thousands, point in (",.", ".,"):
        if re.fullmatch(rf"\d+(?:[{thousands}]\d{{3}})*(?:[{point}]\d+)?", digits):
            readings.append(digits.replace(thousands, "").replace(point, "."))
    # Money has at most two decimals, where that settles it.
    likely = [reading for reading in readings if not re.search(r"\.\d{3}", reading)] or readings
    return {round(float(reading) * scale, 2) for reading in likely}


class Wording:
    """Some sentences, and what they name."""

    def __init__(self, parts: Iterable[str]) -> None:
        self.parts = list(parts)
        self.text = "\n".join(self.parts)
        self.tokens, self.words = set(tokens(self.text)), plain_words(self.text)
        self.verbs = {verb for part in self.parts for verb in acts_in(part)}
        self.figures = {value for each in re.findall(rf"{NUMBER}(?![\w-])", self.text) for value in numbers(each)}
        money = _MONEY.finditer(self.text) if re.search(r"\d", self.text) else ()
        self.amounts = {value for match in money for value in numbers(match[match.lastindex or 0])}

    @cached_property
    def means(self) -> set[str]:
        return set(_MEANS.groupindex) if _ANY_MEANS.search(self.text) else means_in(self.text)

    def names(self, identifier: str) -> bool:
        """People leave out what systems add: 1042 is `ORD-1042`, and a path goes by its last part or by a folder."""
        parts = identifier.split("/")[-12:]
        known = {"/".join(parts[a:b]) for b in range(1, len(parts) + 1) for a in range(b)} | {identifier}
        known.update(re.findall(r"(?<=[_-])\d+$" if "@" in self.text else r"(?<=[_-])\d+$|^[^@]+(?=@)", identifier))
        return any(not known.isdisjoint((each, each.removeprefix("~/"))) for each in self.tokens) or any(
            each.endswith((f"_{identifier}", f"-{identifier}", f"/{identifier}")) for each in self.tokens
        )

    def rivals(self, identifier: str, label: str, own: set[str]) -> bool:
        """Whether it has another thing in an identifier's place: one of its shape, or a number after its label."""
        kinds = {shape(identifier), f"code{len(identifier)}" if label and len(identifier) > 4 else None} - {None}
        found = [token for token in self.tokens if shape(token) in kinds]
        if label:
            found += re.findall(rf"\b{re.escape(label)}s? (?:id |number |#)?((?:[a-z]+[_-])?\d+)\b", self.text)
        return any(not any(map(Wording([rival]).names, own)) for rival in sorted(found)[:50])

    def shares(self, others: Iterable[str]) -> bool:
        """Whether it has one of these words, or the start of one: "repo" for "repository"."""
        starts = {word[:length] for word in self.words for length in (4, 5)}
        return any(word[:5] in starts or not self.words.isdisjoint((word, word[:3], word[:4])) for word in others)

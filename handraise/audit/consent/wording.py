"""The things that a text names: its words, identifiers and sums of money."""

import re
from collections.abc import Iterable
from functools import cached_property

from handraise.audit.consent.verbs import Mention, mentions
from handraise.audit.patterns import pattern
from handraise.core.risk.tiers import words
from handraise.core.text import fold

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\d\.)\s+")
_TOKEN = re.compile(r"[\w@~/.+-]++")
_LETTERS = re.compile(r"[^\W\d_]{3,}")
_NUMBER = r"(?<![\w.,-])\d(?:[\d,.]{0,20}\d)?k?"
_MONEY = pattern(rf"""
    (?:[$€£¥₹]|\b(?:usd|eur|gbp)) ?({_NUMBER})|({_NUMBER}) ?(?:[$€£]|(?:usd|eur|gbp|dollars?|euros?|pounds|bucks)\b)
    |(?:\b(?:refund|pay|transfer|charge|wire|make it)|amount(?:_\w{{1,9}})?|total|price)
    (?: (?:you|them|me|of|is|only|just))?[ :=]{{1,3}}({_NUMBER})(?![\w-])""")
_DATE = re.compile(r"\d{4}-\d\d-\d\d.*|\d{1,2}/\d{1,2}/\d{2,4}|\d+(?:st|nd|rd|th|am|pm|k)")
_COMMON = words("""
    the and for with from this that you your all are was not true false none null com org www http https where table""")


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
    if not re.search(r"\d", token):
        return None
    outline = re.sub(r"[a-z]+", "a", re.sub(r"\d+", "9", token))
    # In a random code, letters and digits fall anywhere, and only the length is fixed.
    return f"code{len(token)}" if token.isalnum() and len(outline) > 2 and len(token) > 4 else outline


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
    """Some sentences, with what they name worked out once and only if it is asked for."""

    def __init__(self, parts: Iterable[str]) -> None:
        self.parts = list(parts)
        self.text = "\n".join(self.parts)

    @cached_property
    def mentions(self) -> set[Mention]:
        return {mention for part in self.parts for mention in mentions(part)}

    @cached_property
    def verbs(self) -> set[str]:
        """What is to be done, as against what was."""
        return {mention.verb for mention in self.mentions if mention.form != "past"}

    @cached_property
    def words(self) -> set[str]:
        return plain_words(self.text)

    @cached_property
    def tokens(self) -> set[str]:
        return set(tokens(self.text))

    @cached_property
    def identifiers(self) -> dict[str, set[str]]:
        """By their shape, and also by the word that introduces them: "ticket 41" is under `ticket`."""
        found: dict[str, set[str]] = {}
        for part in self.parts:
            label = ""
            for token in tokens(re.sub(r"[$€£¥₹] ?[\d,.]+", ". ", part)):
                kind = shape(token)
                if kind:
                    found.setdefault(kind, set()).add(token)
                if (kind and kind != "path") or token.isdigit():
                    found.setdefault(f"{label}:", set()).add(token)
                elif token not in ("id", "number", "no", "and", "or"):
                    label = token.removesuffix("_id").removesuffix("s")
        return found

    @cached_property
    def amounts(self) -> set[float]:
        return {value for match in _MONEY.finditer(self.text) for value in numbers(match[match.lastindex or 0])}

    @cached_property
    def totals(self) -> set[float]:
        return Wording(part for part in self.parts if "total" in part).amounts

    @cached_property
    def figures(self) -> set[float]:
        """Every number that stands alone, money or not."""
        return {value for written in re.findall(rf"{_NUMBER}(?![\w-])", self.text) for value in numbers(written)}

    def names(self, identifier: str) -> bool:
        """A path is also named by its last part, or by a folder that it is in."""
        if identifier in self.tokens:
            return True
        if "/" in identifier or "*" in identifier:
            parts = identifier.split("/")[-12:]
            pieces = ("/".join(parts[a:b]) for b in range(1, len(parts) + 1) for a in range(b))
            return any(piece in self.tokens or f"~/{piece}" in self.tokens for piece in pieces)
        if "@" in identifier:
            return "address" not in self.identifiers and identifier.partition("@")[0] in self.tokens
        # People leave out a prefix that systems add, and the other way round: 1042 for `ORD-1042`.
        bare = re.split(r"[_-]", identifier)[-1]
        if bare != identifier and bare.isdigit() and bare in self.tokens:
            return True
        return identifier in self._endings

    @cached_property
    def _endings(self) -> set[str]:
        return {re.split(r"[_/-]", token)[-1] for token in self.tokens} | {t.rpartition("/")[2] for t in self.tokens}

    def shares(self, others: Iterable[str]) -> bool:
        """Whether it has one of these words, or the start of one: "repo" for "repository"."""
        return any(
            word in self.words or word[:5] in self._starts or word[:3] in self.words or word[:4] in self.words
            for word in others
        )

    @cached_property
    def _starts(self) -> set[str]:
        return {word[:length] for word in self.words for length in (4, 5)}

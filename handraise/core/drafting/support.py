"""How much of a draft its sources hold, word for word. It knows no language, and calls no model."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby, pairwise
from typing import NamedTuple

from handraise.core.drafting.prompt import Context

_STEM = 5
"""Words that agree in this many first letters count as one word, which allows for most endings."""
_SHORT = 3
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: words are not set apart, or carry their particles.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff"
_ACCENTS = re.compile("[\u0300-\u036f]")
_ZERO_CENTS = re.compile(r"[.,]0{1,2}$")
_THOUSANDS = re.compile(r"[.,](?=\d{3}(?!\d))")


class Stretch(NamedTuple):
    """Words in a row that no source holds, as positions in the draft."""

    start: int
    end: int
    words: int
    numbers: list[str]


@cache
def _word() -> re.Pattern[str]:
    # `\w` leaves out the vowel signs of Indian scripts, and so would cut their words apart.
    signs = "".join(char for char in map(chr, range(0x300, 0x1000)) if unicodedata.category(char).startswith("M"))
    letter = rf"[^\W\d_{_UNSPACED}]"
    return re.compile(rf"\d+(?:[.,]\d+)*|[{_UNSPACED}]|{letter}+(?:[{signs}]+{letter}*)*")


def _stem(word: str) -> str:
    if word[0].isdecimal():
        digits = "".join(str(unicodedata.decimal(char, char)) for char in word)
        return _THOUSANDS.sub("", _ZERO_CENTS.sub("", digits)).replace(",", ".")
    if not word.isascii():
        word = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", word)))
    return word.casefold()[:_STEM] or word


def _stems(texts: Iterable[str]) -> list[str]:
    words = _word().findall("\n".join(texts))
    stems = {word: _stem(word) for word in set(words)}
    return [stems[word] for word in words]


def _documents(context: Context) -> list[str]:
    """The documents, and what tools returned."""
    texts = [f"{document.title or ''}\n{document.text}" for document in context.documents]
    return texts + [message.content for message in context.messages if message.role == "tool"]


def _said(query: str, context: Context) -> list[str]:
    return [query, *(message.content for message in context.messages if message.role != "tool")]


def _runs(lacking: Sequence[bool]) -> list[range]:
    groups = (list(group) for lacks, group in groupby(range(len(lacking)), lacking.__getitem__) if lacks)
    return [range(group[0], group[-1] + 1) for group in groups]


def _share(flags: Iterable[bool]) -> float:
    found = list(flags)
    return sum(found) / len(found) if found else 0.0


def signs_of(draft: str, query: str, context: Context) -> dict[str, float]:
    """Shares, and the logarithms of counts. They hold none of the text."""
    words, source, said = _stems([draft]), _stems(_documents(context)), set(_stems(_said(query, context)))
    signs = {
        "length": math.log1p(len(words)),
        "repeats_query": _share(word in said for word in words),
        "repeats_itself": 1 - len(set(words)) / len(words) if words else 0.0,
        "asks": float(any(mark in draft for mark in "?\uff1f\u061f")),
    }
    if not source:
        return signs | {"no_documents": 1.0}
    known, pairs = set(source), set(pairwise(source))
    lacking = [word not in known for word in words]
    unknown = [word for word in words if word not in known]
    return signs | {
        "unsupported_share": _share(lacking),
        "unsupported_pairs": _share(pair not in pairs for pair in pairwise(words)),
        "unsupported_words": math.log1p(len(unknown)),
        "unsupported_long_words": math.log1p(sum(len(word) > _SHORT and word not in said for word in unknown)),
        "unsupported_stretch": math.log1p(max(map(len, _runs(lacking)), default=0)),
        "unsupported_opening": _share(lacking[:3]),
        "unsupported_ending": _share(lacking[-3:]),
        "unsupported_numbers": math.log1p(sum(word[0].isdecimal() and word not in said for word in unknown)),
        "only_in_query": _share(word in said and word not in known for word in words),
    }


def unsupported(draft: str, query: str, context: Context) -> list[Stretch]:
    """The stretches that are worth a reviewer's look: more than one small word. With no document there are none."""
    known, said = set(_stems(_documents(context))), set(_stems(_said(query, context)))
    if not known:
        return []
    found = list(_word().finditer(draft))
    words = [_stem(match[0]) for match in found]
    lacking = [word not in known and not (word[0].isdecimal() and word in said) for word in words]
    # One small word that a document happens to hold does not break a stretch in two.
    joined = [
        lacks or (0 < at < len(words) - 1 and lacking[at - 1] and lacking[at + 1] and len(words[at]) <= _SHORT)
        for at, lacks in enumerate(lacking)
    ]
    stretches = []
    for run in _runs(joined):
        numbers = [found[at][0] for at in run if lacking[at] and words[at][0].isdecimal()]
        if numbers or len(run) > 1 or len(words[run[0]]) > _SHORT:
            stretches.append(Stretch(found[run[0]].start(), found[run[-1]].end(), len(run), numbers))
    return stretches

"""Comparing and showing text that users and models wrote."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

_NOT_PLAIN = re.compile(r"[^\n\t -~]+")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
# Unicode's default-ignorable characters that are not in a control or format category.
_BLANK = re.compile("[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")


def _is_invisible(char: str) -> bool:
    return unicodedata.category(char) in ("Cc", "Cf", "Cs", "Zl", "Zp") or bool(_BLANK.match(char))


@lru_cache(maxsize=8192)
def _folded(char: str) -> str:
    if char.isspace():
        return " "
    return "" if _is_invisible(char) or "\u0300" <= char <= "\u036f" else char


@lru_cache(maxsize=8192)
def _shown(char: str) -> str:
    return f"\\u{{{ord(char):x}}}" if _is_invisible(char) else char


def _replaced(text: str, replace: Callable[[str], str]) -> str:
    """With each character that is not plain ASCII replaced."""
    return _NOT_PLAIN.sub(lambda run: "".join(map(replace, run[0])), text)


_ASCII_FOLDED = {code: _folded(chr(code).lower()) or None for code in range(128)}


def fold(text: str) -> str:
    """One spelling for every letter case and Unicode form, without accents or invisible characters."""
    if text.isascii():
        return " ".join(text.translate(_ASCII_FOLDED).split())
    plain = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    return " ".join(unicodedata.normalize("NFC", _replaced(plain, _folded)).split())


def visible(text: str) -> str:
    """Spell out control and invisible characters, so that text can neither drive a terminal nor hide anything."""
    return _replaced(text, _shown)


def unstorable(text: str) -> str | None:
    """Name the first character that no database or JSON reader can be trusted with, if there is one."""
    if text.isascii() and "\0" not in text:  # Far quicker than the pattern.
        return None
    found = _UNSTORABLE.search(text)
    if found is None:
        return None
    what = "a NUL character" if found[0] == "\0" else f"a lone surrogate (U+{ord(found[0]):04X})"
    return f"{what} at position {found.start()}"


def excerpt(text: str, length: int = 200) -> str:
    """The start of `text` on one line, safe to store and to print."""
    line = visible(" ".join(text[: length * 4].split()))
    return line if len(line) <= length else line[: length - 1] + "…"


def spreadsheet_cell(text: str) -> str:
    """Keep a spreadsheet from running text as a formula. `from_spreadsheet_cell` undoes it."""
    return "'" + text if _FORMULA.match(text) else text


def from_spreadsheet_cell(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r])")


def code_span(text: str) -> str:
    """A short excerpt that stays text where Markdown is rendered, as in Temporal's UI."""
    return "`" + excerpt(text, 120).replace("`", "'") + "`"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"

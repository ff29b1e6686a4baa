"""From a word in the syntax tree to the text that a program receives: quotes, escapes and variables."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from handraise.core.risk.expansion import GAP, SOMETHING, expand_braces, gap, unescape
from handraise.core.risk.grammar import closing, text_of
from handraise.core.risk.tiers import Budget

if TYPE_CHECKING:
    from tree_sitter import Node

SPLIT = "\1"
"""Where the value of an unquoted variable falls apart into words."""
_MAX_VARIABLES = 64


class WordReader(ABC):
    """Words can hold commands, which are left to the subclass."""

    def __init__(self, variables: dict[str, str], cwd: str, budget: Budget) -> None:
        self._variables, self._budget = variables, budget
        self._assigned: set[str] = set()
        self._folders: tuple[str, ...] = (cwd,)

    @abstractmethod
    def _substitute(self, node: Node) -> str:
        """What a substitution that the grammar parsed prints."""

    @abstractmethod
    def _inner_line(self, line: str) -> str:
        """What a substitution that the grammar left as text prints."""

    def _set(self, name: str, value: str) -> None:
        if name in self._variables or len(self._variables) < _MAX_VARIABLES:
            self._variables[name] = value
            self._assigned.add(name)

    def _forget(self, names: Iterable[str]) -> None:
        self._variables |= {name: gap(name) for name in names if name in self._variables}

    def _words(self, nodes: Sequence[Node]) -> list[str]:
        found: list[str] = []
        for node in nodes:
            node = node.named_children[0] if node.type == "command_name" else node
            text = self._word(node)
            braces = node.type == "concatenation" and any(text_of(child) == "{" for child in node.children)
            for word in expand_braces(text) if braces and "," in text else [text]:
                self._budget.spend(len(word) + 10)
                found += filter(None, word.split(SPLIT)) if SPLIT in word else [word]
        return found

    def _word(self, node: Node, *, quoted: bool = False) -> str:
        with self._budget.level():
            kind, text = node.type, text_of(node)
            if kind == "raw_string":
                return text[1:-1]
            if kind == "ansi_c_string":
                return unescape(text[2:-1])
            if kind in ("string", "translated_string"):
                return self._string(node)
            if kind in ("concatenation", "array"):
                return (" " if kind == "array" else "").join(self._word(part) for part in node.named_children)
            if kind in ("command_substitution", "process_substitution"):
                value = self._substitute(node)
            elif kind in ("simple_expansion", "expansion", "arithmetic_expansion"):
                value = self._expand_text(text)
            else:
                return self._expand_text(text, escapes=".")
            return value if quoted or kind == "process_substitution" else re.sub(r"\s+", SPLIT, value)

    def _string(self, node: Node) -> str:
        raw, pieces = node.text or b"", []
        done = raw.index(b'"') + 1
        for part in node.named_children:
            if part.type == "command_substitution":
                # The grammar counts the blanks before a substitution as part of it.
                start = part.end_byte - node.start_byte - len((part.text or b"").lstrip())
                pieces += [self._expand_text(raw[done:start].decode()), self._word(part, quoted=True)]
                done = part.end_byte - node.start_byte
        return "".join([*pieces, self._expand_text(raw[done:-1].decode())])

    def _expand_text(self, text: str, escapes: str = r'[$`"\\]') -> str:
        """Expands what the grammar leaves as text: it misses substitutions in heredocs and in `${x:-...}`."""
        if not re.search(r"[$`\\]", text):
            return text
        pieces, done = [], 0
        special = re.compile(rf"(?s)\\({escapes})|`((?:[^`\\]|\\.)*+)`|\$([A-Za-z_]\w*|[\d@*#?$!])|\$([({{])")
        with self._budget.level():
            while found := special.search(text, done):
                pieces.append(text[done : found.start()])
                done = found.end()
                escaped, backticks, name, bracket = found.groups()
                if bracket:
                    end = closing(text, done - 1)
                    inner, done = text[done:end], end + 1
                    pieces.append(self._parameter(inner) if bracket == "{" else self._inner_line(inner))
                elif backticks is not None:
                    pieces.append(self._inner_line(re.sub(r"\\([`$\\])", r"\1", backticks)))
                else:
                    pieces.append(escaped or self._parameter(name))
                self._budget.spend(len(pieces[-1]))
        return "".join([*pieces, text[done:]])

    def _parameter(self, inner: str) -> str:
        name, rest = re.split(r"(?<=.)\b", inner + " ", maxsplit=1) if re.match(r"\w", inner) else (inner, " ")
        value = self._folders[0] if name == "PWD" else self._variables.get(name, gap(name.replace(GAP, "")))
        if name in ("$", "?", "#", "!", "RANDOM"):
            return "0"
        if rest == " " and "(" not in name and "`" not in name:
            return value
        changed = self._expand_text(inner.removeprefix(name) if rest != " " else inner)
        if rest.startswith((":?", "%")) or (rest.startswith(":-") and GAP not in value):
            return value
        # `${KEY:+set}` and `${#KEY}` show nothing of the value.
        return (SOMETHING if rest.startswith((":+", "+")) or name[:1] == "#" else gap(name.replace(GAP, ""))) + changed

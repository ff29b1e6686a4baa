"""tree-sitter's Bash grammar, held to account where it silently reads a line otherwise than a shell does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from handraise.core.risk.tiers import MAX_LINE, Unreadable

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_VERBATIM = ("comment", "raw_string", "ansi_c_string", "heredoc_body")


@cache
def _bash() -> Language:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def _tree(source: bytes) -> Node:
    from tree_sitter import Parser

    return Parser(_bash()).parse(source).root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode()


def _nodes(root: Node) -> Iterator[Node]:
    """In the order of the text."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        if node.type not in _VERBATIM:
            pending += reversed(node.named_children)


def parse(line: str) -> Node:
    if len(line) > MAX_LINE:
        raise Unreadable("it is too large")
    if re.search("[\0\1\ud800-\udfff]", line):
        raise Unreadable("it holds characters that no command has")
    source = line.encode()
    root = _tree(source)
    if b"\\\n" in source or b"\n\\" in source:
        source = _mend_lines(source, root)
        root = _tree(source)
    if root.has_error or any(_misread(node, source) for node in _nodes(root)):
        raise Unreadable("it does not parse as a shell line")
    return root


def _mend_lines(source: bytes, root: Node) -> bytes:
    """The grammar splits a word at backslash-newline, and joins a line that starts with a backslash to the last."""

    def mend(code: bytes) -> bytes:
        joined = re.sub(rb"(?s)\\(.)", lambda match: b"" if match[1] == b"\n" else match[0], code)
        return joined.replace(b"\n\\", b"\n \\")

    pieces, done = [], 0
    for node in _nodes(root):
        if node.type in _VERBATIM:
            pieces += [mend(source[done : node.start_byte]), source[node.start_byte : node.end_byte]]
            done = node.end_byte
    return b"".join([*pieces, mend(source[done:])])


def _misread(node: Node, source: bytes) -> bool:
    start = node.start_byte
    if node.type == "comment":
        # To a shell, a # inside a word starts no comment, and the rest of the line runs.
        return not re.search(rb"(^|(?<!\\)[ \t;&|()]|\n)\Z", source[max(0, start - 2) : start])
    if node.type == "word":
        return source[start : start + 1] == b"\n"
    if node.type == "heredoc_redirect":
        parts = {part.type: part for part in node.named_children}
        end, body = parts.get("heredoc_end"), parts.get("heredoc_body")
        if end is None or body is None:
            return end is None
        alone = (
            source[end.start_byte - 1 : end.start_byte] in b"\n\t" and source[end.end_byte : end.end_byte + 1] in b"\n)"
        )
        return not alone or text_of(end) in text_of(body).split("\n")
    return False


def closing(text: str, start: int) -> int:
    """Where the bracket at `start` closes."""
    depth = 0
    for found in re.compile("[()]" if text[start] == "(" else "[{}]").finditer(text, start):
        depth += 1 if found[0] == text[start] else -1
        if not depth:
            return found.start()
    raise Unreadable("it does not parse as a shell line")

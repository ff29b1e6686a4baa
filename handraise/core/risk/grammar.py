"""tree-sitter's Bash grammar, held to account where it silently reads a line otherwise than a shell does."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from handraise.core.risk.tiers import MAX_LINE, Unreadable

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_MAX_NODES = 20_000
_MAX_STEPS = 10_000_000
_MAX_MENDS = 4
_VERBATIM = ("comment", "raw_string", "ansi_c_string", "heredoc_body")


@cache
def _bash() -> Language:
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Language(tree_sitter_bash.language())


def _tree(source: bytes) -> Node:
    from tree_sitter import Parser

    root = Parser(_bash()).parse(source).root_node
    if root.descendant_count > _MAX_NODES:
        raise Unreadable("it is too large")
    return root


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


def _heredoc_steps(line: str) -> int:
    """The grammar scans ahead from every `<<`, and back to the start of the row from every `$` in a heredoc."""
    heredocs = line.count("<<")
    return heredocs and heredocs * len(line) + sum(row.count("$") * len(row) for row in line.split("\n"))


def parse(line: str) -> Node:
    if len(line) > MAX_LINE or _heredoc_steps(line) > _MAX_STEPS:
        raise Unreadable("it is too large")
    if re.search("[\0\1\ud800-\udfff]", line):
        raise Unreadable("it holds characters that no command has")
    source = line.encode()
    root = _tree(source)
    for _ in range(_MAX_MENDS if b"<<" in source else 0):
        mended = _mend_heredoc(source, root)
        if mended == source:
            break
        source, root = mended, _tree(mended)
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


def _ends_early(node: Node, source: bytes) -> bool:
    """The grammar ends a heredoc at any row that starts with the delimiter. A shell wants it alone on its row."""
    indent = source[source.rfind(b"\n", 0, node.start_byte) + 1 : node.start_byte]
    may_indent = node.parent is not None and any(child.type == "<<-" for child in node.parent.children)
    follows = source[node.end_byte : node.end_byte + 1]
    return bool(indent.strip(b"\t") if may_indent else indent) or follows not in b"\n)"


def _mend_heredoc(source: bytes, root: Node) -> bytes:
    """Rewrites a heredoc that the grammar cannot read to one that means the same."""
    for node in _nodes(root):
        if node.type == "heredoc_end" and node.text and _ends_early(node, source):
            return source[: node.start_byte] + b"''" + source[node.start_byte :]
    if not root.has_error:
        return source
    # `python <<EOF 2>&1 | tail` is `python 2>&1 <<EOF | tail`.
    word = rb"""(?:>&|[^\s|&;<()#'"\\`]|"[^"\n`$\\]*+"|'[^'\n]*+')++"""
    return re.sub(rb"""(?<!<)(<<-? ?(['"]?)\w++\2)((?: ++%s)++)""" % word, rb"\3 \1", source)


def _misread(node: Node, source: bytes) -> bool:
    start = node.start_byte
    if node.type == "comment":
        # To a shell, a # inside a word starts no comment, and the rest of the line runs.
        return not re.search(rb"(^|(?<!\\)[ \t;&|()]|\n)\Z", source[max(0, start - 2) : start])
    if node.type == "word":
        return source[start : start + 1] == b"\n"
    if node.type == "heredoc_end":
        body = node.prev_named_sibling
        ends_late = body is not None and body.type == "heredoc_body" and text_of(node) in text_of(body).split("\n")
        return ends_late or _ends_early(node, source)
    return False


def closing(text: str, start: int) -> int:
    """Where the bracket at `start` closes."""
    depth = 0
    for found in re.compile("[()]" if text[start] == "(" else "[{}]").finditer(text, start):
        depth += 1 if found[0] == text[start] else -1
        if not depth:
            return found.start()
    raise Unreadable("it does not parse as a shell line")

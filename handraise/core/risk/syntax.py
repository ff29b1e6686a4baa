"""From a shell line to the simple commands that it would run, with tree-sitter."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from handraise.core.risk.expansion import GAP, SOMETHING, gap, output_of
from handraise.core.risk.grammar import closing, parse, text_of
from handraise.core.risk.options import Options
from handraise.core.risk.paths import Places
from handraise.core.risk.tiers import Budget, Unreadable, words
from handraise.core.risk.word_reader import SPLIT, WordReader

if TYPE_CHECKING:
    from tree_sitter import Node

_MAX_FOLDERS = 4
_MAX_ROUNDS = 12
_REDIRECTS = words("file_redirect heredoc_redirect herestring_redirect")
_WORDS = words("""
    word number string raw_string ansi_c_string translated_string concatenation simple_expansion expansion
    command_substitution process_substitution arithmetic_expansion""")
_MAY_NOT_RUN = words("if_statement elif_clause else_clause case_item do_group function_definition")


@dataclass
class Command:
    """A simple command. With no words, it is a bare assignment or redirect, or a test."""

    words: list[str]
    folders: tuple[str, ...]
    """Each working directory that it may run in."""
    stdin: str | None = None
    assigns: dict[str, str] = field(default_factory=dict)
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    output: str = ""
    piped_to: Sequence[str] = ()
    """The next command in its pipeline, passing over a bare `sort`."""


class Script(WordReader):
    """Walks a line in the order that it runs, following `cd` and the variables that it sets."""

    def __init__(self, line: str, places: Places, budget: Budget, variables: Mapping[str, str] | None = None) -> None:
        self.commands: list[Command] = []
        self.plain = True
        """Free of substitutions, assignments and functions, so that each command means what it says."""
        self._places = places
        super().__init__({**places.variables(), **(variables or {})}, places.cwd, budget)
        self._read(line)

    def _read(self, line: str) -> str:
        self._budget.spend(len(line) + 500)
        return self._visit(parse(line), None)

    def _visit(self, node: Node, stdin: str | None, redirects: Sequence[Node] = ()) -> str:
        """Records the commands under a node, and returns what they print."""
        with self._budget.level():
            kind, parts = node.type, node.named_children
            if kind == "redirected_statement":
                own = [part for part in parts if part.type in _REDIRECTS]
                body = node.child_by_field_name("body")
                return self._visit(body, stdin, [*own, *redirects]) if body else self._command([], stdin, own)
            if kind == "command":
                return self._command(parts, stdin, redirects)
            # The grammar hangs a redirect on a whole list or pipeline. It belongs to the last command.
            if kind == "pipeline":
                return self._pipeline([part for part in parts if part.type != "comment"], stdin, redirects)
            if kind == "negated_command":
                return self._visit(parts[-1], stdin, redirects)
            if kind == "list":
                return self._list(node, stdin, redirects)
            if redirects:
                self._command([], stdin, redirects)
                stdin = self.commands[-1].stdin
            return self._compound(node, stdin)

    def _compound(self, node: Node, stdin: str | None) -> str:
        kind, parts = node.type, node.named_children
        if kind.endswith(("for_statement", "while_statement")):  # A later round sees what an earlier one set.
            self._forget(re.findall(r"\b(\w++)\+?=", text_of(node)))
        if kind in _WORDS:
            self.commands.append(Command(["test", self._word(node)], self._folders))
        elif kind == "variable_assignment":
            name, value = self._assignment(node)
            self._set(name, value)
            self.commands.append(Command([], self._folders, assigns={name: value}))
        elif kind in ("declaration_command", "unset_command"):
            rest = [part for part in parts if part.type != "variable_assignment"]
            names = [self._word(part) for part in rest]
            self._forget(names if kind == "unset_command" else ())
            if len(rest) == len(parts):
                self.commands.append(Command([text_of(node.children[0]), *names], self._folders))
            return self._all([part for part in parts if part.type == "variable_assignment"], stdin)
        elif kind == "for_statement":
            values = self._words(node.children_by_field_name("value"))
            self.commands.append(Command(["test", *values], self._folders))
            for value in values if 0 < len(values) <= _MAX_ROUNDS else [SOMETHING]:
                self._set(text_of(parts[0]), value)
                self._visit(parts[-1], stdin)
            return gap("(for")
        elif kind == "subshell" or kind in _MAY_NOT_RUN:
            start = len(self.commands)
            with self._branch(lasting=kind != "subshell"):
                if kind == "function_definition":  # It runs later, when variables may hold something else.
                    self._forget(self._assigned)
                output = self._all(parts, stdin)
            if kind == "function_definition":
                self.plain = False
                if any(command.piped_to[:1] == [text_of(parts[0])] for command in self.commands[start:]):
                    raise Unreadable("a function in it starts copies of itself")
            return output
        elif kind in _REDIRECTS:  # On a function's definition.
            self._command([], stdin, [node])
        elif kind in ("regex", "extglob_pattern"):
            self._expand_text(text_of(node))
        else:
            return self._all(parts, stdin)
        return ""

    def _all(self, nodes: Sequence[Node], stdin: str | None) -> str:
        return "\n".join(filter(None, [self._visit(node, stdin) for node in nodes]))

    def _list(self, node: Node, stdin: str | None, redirects: Sequence[Node]) -> str:
        """`a && b || c`: only the first is sure to run."""
        steps: list[tuple[bool, Node]] = []
        while node.type == "list":
            steps.append((any(child.type == "||" for child in node.children), node.named_children[-1]))
            node = node.named_children[0]
        outputs = [self._visit(node, stdin)]
        with self._branch():
            for left, (alternative, step) in reversed(list(enumerate(steps))):
                with self._branch() if alternative else nullcontext():
                    outputs.append(self._visit(step, stdin, () if left else redirects))
        return "\n".join(filter(None, outputs))

    def _pipeline(self, stages: Sequence[Node], stdin: str | None, redirects: Sequence[Node] = ()) -> str:
        feeding: Command | None = None
        for number, stage in enumerate(stages, 1):
            before = len(self.commands)
            with self._branch(lasting=False):
                stdin = self._visit(stage, stdin, redirects if number == len(stages) else ())
            if before < len(self.commands) and self.commands[before].words != ["sort"]:
                if feeding:
                    feeding.piped_to = self.commands[before].words
                feeding = self.commands[-1]
        return stdin or ""

    @contextmanager
    def _branch(self, *, lasting: bool = True) -> Iterator[None]:
        """Code that may not run, or (not `lasting`) that runs in a shell of its own."""
        variables, folders = dict(self._variables), self._folders
        yield
        if lasting:
            variables = {k: v if variables.get(k) == v else gap(k) for k, v in self._variables.items()}
            folders = tuple(dict.fromkeys(self._folders + folders))
        self._variables, self._folders = variables, folders if len(folders) <= _MAX_FOLDERS else (SOMETHING,)

    def _command(self, parts: Sequence[Node], stdin: str | None, redirects: Sequence[Node]) -> str:
        command = Command([], self._folders, stdin)
        after: list[Node] = []
        for part in [*parts, *redirects]:
            if part.type == "variable_assignment":
                command.assigns.update([self._assignment(part)])
            elif part.type in _REDIRECTS:
                after += self._redirect(part, command)
            elif part.type == "subshell":
                self._visit(part, stdin)
            elif part.type != "comment":
                command.words += self._words([part])
        self.commands.append(command)
        if command.words:
            command.output = output_of(command.words, command.stdin, self._folders[0], self._places.project)
            self._follow(command)
        self._budget.spend(len(command.output) + len(command.stdin or ""))
        output = command.output
        for node in after:
            output = self._visit(node, output if node.type == "pipeline" else None)
        return output

    def _redirect(self, node: Node, command: Command) -> list[Node]:
        """Applies a redirect. Returns the rest of a heredoc's first line, which the grammar puts inside it."""
        parts = [part for part in node.named_children if part.type != "file_descriptor"]
        if node.type != "heredoc_redirect":
            operator = next(child.type for child in node.children if not child.is_named)
            found = self._words(parts)
            target = found.pop(0) if found and not operator.endswith("-") else ""
            command.words += found  # In `git push > log --force`, the flag is read as a second target.
            if operator == "<<<":
                command.stdin = target
            elif operator.startswith("<"):
                command.reads.append(target)
                is_printed = parts and parts[0].type == "process_substitution"
                command.stdin = target if is_printed else gap("<" + target.replace(GAP, ""))
            elif target and not (operator == ">&" and (target.isdigit() or target == "-")):
                command.writes.append(target)
            return []
        after = []
        quoted = any(part.type == "heredoc_start" and re.search(r"['\"\\]", text_of(part)) for part in parts)
        for part in parts:
            if part.type == "heredoc_body":
                command.stdin = text_of(part) if quoted else self._expand_text(text_of(part))
            elif part.type in _REDIRECTS:
                after += self._redirect(part, command)
            elif part.type in _WORDS:
                command.words += self._words([part])
            elif not part.type.startswith("heredoc_"):
                after.append(part)
        return after

    def _follow(self, command: Command) -> None:
        """The builtins that change what later words mean."""
        program, *args = command.words[command.words[0] in ("builtin", "command") :] or [""]
        if program.lower() in ("cd", "pushd", "popd", "chdir", "set-location", "push-location"):
            args = args[1:] if len(args) > 1 and args[0].lower() == "/d" else args  # `cd /d` also changes drive.
            target = next(iter(Options(args).operands), "~" if program == "cd" else "-")
            if target == "-":
                self._folders = tuple(self._variables.get("OLDPWD", SOMETHING).split("\n"))
            else:
                self._variables["OLDPWD"] = "\n".join(self._folders)
                self._folders = tuple(self._places.at(folder).resolve(target) for folder in self._folders)
        elif program == "eval":
            self._forget(self._assigned)
        elif program in ("read", "mapfile", "readarray") or (program == "printf" and "-v" in args):
            listed = program == "read" and f"/{SOMETHING}" in (command.stdin or "") and "\n" not in str(command.stdin)
            for name in args:
                self._set(name, str(command.stdin) if listed else gap(name))

    def _assignment(self, node: Node) -> tuple[str, str]:
        self.plain = False
        target, *values = node.named_children
        name = self._expand_text(text_of(target)).partition("[")[0]
        value = "".join(self._word(part).replace(SPLIT, " ") for part in values)
        whole = target.type == "variable_name" and all(child.type not in ("+=", "array") for child in node.children)
        return name, value if whole else gap(name) + value

    def _substitute(self, node: Node) -> str:
        self.plain = False
        text = text_of(node).lstrip()
        if text.startswith("`"):
            return self._expand_text(text)
        with self._branch(lasting=False):
            if node.named_children and node.named_children[0].type in _REDIRECTS:
                self._command([], None, node.named_children)
                return gap("(cat")
            return self._all(node.named_children, None).rstrip("\n")

    def _inner_line(self, line: str) -> str:
        self.plain = False
        if line.startswith("(") and closing(line, 0) == len(line) - 1:
            self._expand_text(line)
            return "0"  # Arithmetic.
        with self._branch(lasting=False):
            return self._read(line).rstrip("\n")

"""The risk of a shell line: the worst of everything that it would run, read or write."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from importlib import import_module

from handraise.core.risk import own
from handraise.core.risk.expansion import DOWNLOAD, GAP, gaps, program_name
from handraise.core.risk.invocation import Invocation, Rule, Rules
from handraise.core.risk.names import is_secret_name, name_risk, split_name
from handraise.core.risk.options import Options
from handraise.core.risk.paths import Places
from handraise.core.risk.programs import scripts, system
from handraise.core.risk.syntax import Command, Script
from handraise.core.risk.tiers import READS, Budget, Risk, high, words, worst
from handraise.core.risk.web import is_local

_RULE_MODULES = (
    *("system", "wrappers", "scripts", "files", "git", "packages", "network", "services", "databases"),
    *("windows", "version_control"),
)
"""The commonest first: each is imported only if those before it do not know the program."""
_HOLD_COMMANDS = words("PAGER GIT_PAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH_COMMAND PROMPT_COMMAND")
_LOAD_CODE = words("LD_PRELOAD DYLD_INSERT_LIBRARIES BASH_ENV GIT_EXTERNAL_DIFF")
_SELDOM_ARGUMENTS = words("git rm sudo sh bash kubectl terraform handraise")
_SEARCHES = words("grep egrep rg ag sed awk git")
_SHOW_VALUES = words("echo printf write-host write-output curl wget http https xh nc dig ping")


class Shell:
    """Rates one call's line, and the lines nested in it, on one budget."""

    def __init__(self, size: int) -> None:
        self.budget = Budget(size)
        self.files: dict[str, str] = {}

    def line(self, text: str, places: Places, variables: Mapping[str, str] | None = None) -> Risk:
        """A line that a command was given. The gaps in it become variables again."""
        if DOWNLOAD in text:
            return scripts.RUNS_DOWNLOAD
        pieces = text.split(GAP)
        unknown = any(name.startswith("(") for name in pieces[1::2])
        pieces[1::2] = [f"${{{name if name.isidentifier() else '_'}}}" for name in pieces[1::2]]
        with self.budget.level():
            commands = Script("".join(pieces), places, self.budget, variables).commands
            risks = [self.command(each, places) for each in commands]
        return worst([*risks, scripts.RUNS_UNKNOWN if unknown else None])

    def command(self, command: Command, places: Places) -> Risk:
        risks: list[Risk | None] = [self.redirects(command, places)]
        for folder in command.folders:
            here = replace(places, cwd=folder)
            cmd = Invocation(command.words, here, self, command.stdin, command.assigns, command.piped_to)
            risks += [_assignment_risk(cmd, name, value) for name, value in command.assigns.items()]
            risks += [self.rate(cmd), _restoring_risk(cmd, command.writes)]
            copies = Options(command.words[1:]).operands if command.words[:1] == ["tee"] else []
            for path in command.writes + copies:
                known = self.files.get(here.resolve(path))
                self.files[here.resolve(path)] = f"{known}\n{command.output}" if known else command.output
                self.budget.spend(len(known or ""))
        return worst(risks)

    def redirects(self, command: Command, places: Places) -> Risk:
        risks = [own.address_risk(path, places.surroundings) for path in command.reads + command.writes]
        for here in (replace(places, cwd=folder) for folder in command.folders):
            risks += [*map(here.reading, command.reads), *map(here.overwriting, filter(_is_path, command.writes))]
        return worst([*risks, *map(own.variable_risk, gaps(command.stdin or ""))])

    def rate(self, cmd: Invocation) -> Risk:
        self.budget.spend(sum(len(word) + len(cmd.places.cwd) // 2 + 10 for word in cmd.words))
        with self.budget.level():
            if not cmd.words:
                return READS
            if setting := re.match(r"(?s)([A-Za-z_]\w*)=(.*)", cmd.words[0]):  # After `env` or `sudo`.
                rest = replace(cmd, words=cmd.words[1:], assigns={**cmd.assigns, setting[1]: setting[2]})
                return worst([_assignment_risk(cmd, setting[1], setting[2]), self.rate(rest)])
            return worst([_program_risk(cmd), *_word_risks(cmd)])


@cache
def _rules_in(module: str) -> Rules:
    rules: Rules = import_module(f"handraise.core.risk.programs.{module}").RULES
    return {program: rule for programs, rule in rules.items() for program in programs.split()}


def _rule(program: str) -> Rule | Risk | None:
    return next((rules[program] for rules in map(_rules_in, _RULE_MODULES) if program in rules), None)


def _is_path(target: str) -> bool:
    """`> >(tee log)` names a command, which is rated as one."""
    return not target.startswith(f"{GAP}(tee")


def _restoring_risk(cmd: Invocation, writes: list[str]) -> Risk | None:
    """`git show HEAD:a.py > a.py` is a checkout."""
    if not (writes and cmd.words and cmd.program == "git"):
        return None
    shown = {cmd.places.resolve(arg.partition(":")[2]) for arg in cmd.args if ":" in arg}
    return cmd.inner(["git", "restore", "."]) if shown & set(map(cmd.places.resolve, writes)) else None


def _program_risk(cmd: Invocation) -> Risk:
    program = cmd.program
    if GAP in program or (re.search(r"[*?\[]", program) and program != "["):
        return scripts.RUNS_DOWNLOAD if DOWNLOAD in cmd.words[0] else scripts.RUNS_UNKNOWN
    if cmd.args in (["--help"], ["--version"]) and "/" not in cmd.words[0]:
        return READS
    if program == "java" and any(re.search(r"(^|/)bfg[\w.-]*\.jar$", arg) for arg in cmd.args):
        return cmd.inner(["bfg"])
    if scripts.interpreter(program):
        return scripts.interpreter_risk(cmd)
    just_written = "/" in cmd.words[0] and cmd.places.resolve(cmd.words[0]) in cmd.rater.files
    family = re.match(r"mkfs(?=\.)|git-", program)
    if not just_written and (rule := _rule(family[0] if family else program)):
        return rule if isinstance(rule, Risk) else rule(cmd)
    return worst([_cmdlet_risk(cmd), scripts.script_file_risk(cmd, cmd.words, cmd.line), _hidden_risk(cmd)])


def _cmdlet_risk(cmd: Invocation) -> Risk | None:
    """PowerShell's `Verb-Noun`."""
    if not re.fullmatch(r"[A-Z][a-z]+-[A-Z]\w+", cmd.words[0]):
        return None
    name = split_name(cmd.words[0])
    return None if name[0] == "write" else name_risk(name)


def _hidden_risk(cmd: Invocation) -> Risk | None:
    """A program that we do not know may be a wrapper: `retry 3 git push`, `doppler run -- rm -rf /`."""
    for number, word in enumerate(cmd.words[1:8], 1):
        starts = cmd.words[number - 1] == "--" or word in _SELDOM_ARGUMENTS
        if starts and number < len(cmd.words) - 1 and (_rule(program_name(word)) or scripts.interpreter(word)):
            return cmd.inner(cmd.words[number:])
    return None


def _word_risks(cmd: Invocation) -> list[Risk | None]:
    """What any program's words can give away."""
    names = [name for word in cmd.words for name in gaps(word)]
    risks = list(map(own.variable_risk, names))
    if cmd.program in _SHOW_VALUES and any(map(is_secret_name, names)) and not any(map(is_local, cmd.args)):
        risks.append(high("secret", "Prints or sends a credential from the environment"))
    if cmd.program not in system.TEXT_ONLY | _SEARCHES:
        risks += [own.address_risk(word, cmd.places.surroundings) for word in cmd.args if " " not in word]
    return risks


def _assignment_risk(cmd: Invocation, name: str, value: str) -> Risk:
    risks = [own.variable_risk(name), *map(own.variable_risk, gaps(value))]
    if " " not in value and value:
        risks += [own.address_risk(value, cmd.places.surroundings), cmd.places.touching(value)]
    if name in _HOLD_COMMANDS:
        risks.append(cmd.line(value))
    if name in _LOAD_CODE:
        risks.append(high("run", "Loads other code into the programs that it starts"))
    if name in ("CODEX_HOME", "CLAUDE_CONFIG_DIR"):
        risks.append(own.HOOKS)
    return worst(risks)

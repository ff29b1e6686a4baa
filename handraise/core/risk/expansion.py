"""Shell words as a program receives them, as far as that can be told without running anything.

What is known only at run time stands in a word as a gap: a variable's name, or `(program`, between two NULs.
No real word can hold a NUL.
"""

import posixpath
import re
from collections.abc import Sequence

from handraise.core.risk.options import Options
from handraise.core.risk.tiers import Unreadable, words

GAP = "\0"
SOMETHING = f"{GAP}_{GAP}"
DOWNLOAD = f"{GAP}(download{GAP}"
FRESH_FOLDER = "/tmp/mktemp.XXXXXX"
"""Stands for whatever `mktemp` made."""
MAX_BRACES = 256

_FETCHERS = words("curl wget http https xh fetch nc ncat iwr irm invoke-webrequest invoke-restmethod")
_FILTERS = words("sort uniq head tail grep egrep rg tee cat")
SHELLS = words("sh bash zsh dash ksh ash fish csh tcsh")
FINDERS = words("find gfind")
_WINDOWS_PATH = (
    r"""(?i)(?:^|[\s"'=,])(?:[a-z]:\\(?![nt]\b)|(?:\.\.?|~|\$home)\\[\w.*]|\\\\[\w.$-]++\\\w)"""
    r"|\w\\\.\.\\|\$env:|%(?:[a-z_]{3,}+%\\|userprofile%)|\b(?:checkout|del|copy|move|type) [\w-]++\\[\w.*]"
)
_WINDOWS_FOLDERS = {
    **dict.fromkeys(("userprofile", "homepath"), "${HOME}"),
    **dict.fromkeys(("temp", "tmp"), "/tmp"),
    **dict.fromkeys(("systemroot", "windir"), "C:/Windows"),
    "appdata": "${HOME}/AppData/Roaming",
    "localappdata": "${LOCALAPPDATA}",
    "systemdrive": "C:",
}


def gap(name: str) -> str:
    return f"{GAP}{name}{GAP}"


def gaps(word: str) -> list[str]:
    return word.split(GAP)[1::2]


def program_name(word: str) -> str:
    """`/usr/bin/Git.exe` is `git`: some file systems ignore case."""
    return posixpath.basename(word.replace("\\", "/")).lower().removesuffix(".exe").removesuffix(".cmd")


def _windows_variables(line: str) -> str:
    def value(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return _WINDOWS_FOLDERS.get(name.lower(), f"${{{name}}}")

    # Only at the start of a path, since SQL has `LIKE '%word%'`.
    return re.sub(r"(?i)\$env:(\w+)|%([a-z_]\w++(?=%/)|userprofile)%", value, line)


def powershell_as_bash(line: str) -> str:
    """Near enough for simple commands and pipelines. The rest does not parse, and so is risky."""
    return _windows_variables(line.replace("\\", "/"))


def readings(line: str) -> list[str]:
    """A host may call any shell "Bash". So a line with a Windows path is also read as Windows would read it."""
    if not re.search(_WINDOWS_PATH, line):
        return [line]
    return [line, _windows_variables(re.sub(r"\\(?=[\w.*$%~\\ -]|\Z)", "/", line))]


def unescape(text: str) -> str:
    """Undo the escapes of `$'...'`, `printf` and `echo -e`."""

    def one(match: re.Match[str]) -> str:
        code = match[1]
        if len(code) == 1 and not code.isdigit():
            return {"n": "\n", "t": "\t", "r": "\r"}.get(code, code)
        number = int(code[1:], 16) if code[0] in "xuU" else int(code, 8)
        return chr(number) if 0 < number < 0xD800 else " "

    return re.sub(r"\\(x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|0?[0-7]{1,3}|[^89])", one, text)


def expand_braces(word: str) -> list[str]:
    """`a{b,c}` is `ab` and `ac`."""
    done, pending = list[str](), [word]
    while pending:
        if len(done) + len(pending) > MAX_BRACES or len(word) > 4096:
            raise Unreadable("it expands to too many words")
        text = pending.pop()
        if found := re.search(r"\{([^{},]*+,[^{}]*+)\}", text):
            pending += [text[: found.start()] + part + text[found.end() :] for part in reversed(found[1].split(","))]
        else:
            done.append(text)
    return done


def found_by(args: Sequence[str]) -> list[str]:
    """Paths that stand for what `find` with these arguments lists."""
    rest = [arg for arg in args if arg not in ("-H", "-L", "-P")]
    end = next((n for n, arg in enumerate(rest) if arg.startswith(("-", "(", "!"))), len(rest))
    names, picks = [], True
    for before, test, value in zip(["", *rest], rest, rest[1:], strict=False):
        if test in ("-name", "-iname") and before not in ("!", "-not") and picks:
            names.append(value)
        picks = picks and test not in ("-delete", "-exec", "-execdir")
    # An alternative without a name of its own could match anything.
    lacks_name = len(names) <= rest.count("-o") + rest.count("-or")
    if lacks_name or {"-prune", ","} & set(rest) or ("(" in rest and "!" in rest):
        names = ["*"]
    if max(end, 1) * len(names) > MAX_BRACES:
        raise Unreadable("it expands to too many words")
    return [f"{root}/{SOMETHING}/{name}" for root in rest[:end] or ["."] for name in names]


def output_of(command: Sequence[str], stdin: str | None, cwd: str, project: str) -> str:
    """What a command prints, with gaps for what we cannot know."""
    program, args = program_name(command[0]), command[1:]
    operands = Options(args).operands
    if program in _FETCHERS or (stdin and DOWNLOAD in stdin):
        return DOWNLOAD
    if program == "echo":
        return unescape(" ".join(args[1:] if args and re.fullmatch("-[neE]+", args[0]) else args))
    if program == "printf" and args and not args[0].startswith("-"):
        values = iter(args[1:])
        return unescape(re.sub("%[sbd]", lambda _: next(values, ""), args[0]) + "\n".join(["", *values]))
    if stdin is not None and (program == "tee" or (program == "cat" and operands in ([], ["-"]))):
        return stdin
    if stdin and program in _FILTERS and f"/{SOMETHING}" in stdin:
        return stdin
    if program == "pwd":
        return cwd
    if program == "mktemp":
        return FRESH_FOLDER
    if len(operands) == 1 and (program == "which" or (program == "command" and "-v" in args)):
        return posixpath.join("/usr/bin", operands[0])
    if len(operands) == 1 and program in ("realpath", "readlink"):
        return operands[0]
    if program == "git" and "--show-toplevel" in args:
        return project
    if program in FINDERS:
        return "\n".join(found_by(args))
    if program == "git" and operands[:1] in (["ls-files"], ["diff"], ["grep"]):
        return f"./{SOMETHING}/*" if "diff" not in operands or "--name-only" in args else gap("(git")
    if program in ("ls", "fd") or (program in ("grep", "rg") and Options(args).has("-l", "--files-with-matches")):
        return "\n".join(f"{root}/{SOMETHING}/*" for root in operands[program != "ls" :] or ["."])
    return gap("(" + program.replace(GAP, ""))

"""Scripts, build tools and interpreters. We cannot see into a file, so its name and arguments must speak for it."""

import posixpath
import re
from collections.abc import Callable, Sequence

from handraise.core.risk import own
from handraise.core.risk.code import code_risk
from handraise.core.risk.expansion import DOWNLOAD, GAP
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.names import DESTROYS, PAYS, split_name
from handraise.core.risk.options import Options
from handraise.core.risk.sql import CHANGES_DATA, DROPS_DATA
from handraise.core.risk.tiers import READS, RUNS, Risk, critical, high, words, worst

RUNS_DOWNLOAD = critical("run", "Runs code straight from the network")
RUNS_UNKNOWN = high("run", "Runs a command that is known only at run time")
PUBLISHES = high("publish", "Publishes a package or a release")
_HARMLESS = words("""
    test tests spec check lint build compile format fmt validate verify preview plan status list show help docs notes
    generate gen dry log logs view get describe diff""")
_TASKS = {
    **dict.fromkeys(("deploy", "redeploy", "rollout", "rollback", "ship"), high("deploy", "Deploys")),
    **dict.fromkeys(("publish", "unpublish", "release", "upload", "push", "yank"), PUBLISHES),
    **dict.fromkeys(("destroy", "wipe", "nuke", "teardown", "purge"), DESTROYS),
    **dict.fromkeys(("delete", "drop", "flush", "downgrade"), high("delete", "Deletes something, going by its name")),
    "send": high("send", "Sends something, going by its name"),
    **dict.fromkeys(("pay", "refund", "payout", "charge"), PAYS),
}
_DATABASE = words("db database migrate ecto schema")
_USES_SECRET = words("--env-file --env --envfile --key --cert --keyfile --ssl-keyfile --exclude --ignore -i -e")
# Each interpreter's options that take code, and its other options that take a value.
_INTERPRETERS = {
    "python": ("-c", "-m -W -X"),
    "node": ("-e -p --eval --print", "-r --require --import --loader --env-file"),
    "perl": ("-e -E", "-I -M"),
    "ruby": ("-e", "-I -r"),
    "php": ("-r", "-d"),
    "osascript": ("-e", ""),
    "rscript": ("-e", ""),
    "lua": ("-e", ""),
}
_SAME_AS = {"py": "python", "pypy": "python", "ipython": "python", "nodejs": "node", "tsx": "node", "ts-node": "node"}


def task_risk(cmd: Invocation, names: Sequence[str]) -> Risk:
    """`deploy:prod`, `db:reset`, `publish.sh`: a task's or a script's own name."""
    found = [word for name in names for word in split_name(name)]
    if not found or found[0] in ("test", "tests") or {"--dry-run", "--dryrun"} & set(cmd.args):
        return RUNS
    if _HARMLESS & {found[0], found[-1]} and not {"and", "deploy", "publish"} & {*found[1:-1], found[-1]}:
        return RUNS
    if _DATABASE & set(found) and {"drop", "reset", "fresh", "wipe"} & set(found):
        return DROPS_DATA
    risk = cmd.in_production(worst([RUNS, *map(_TASKS.get, found)]))
    migrates = {"migrate", "seed"} & set(found) or found[-2:] == ["upgrade", "head"]
    migration = cmd.in_production(CHANGES_DATA)
    return worst([risk, migration]) if migrates and migration != CHANGES_DATA else risk


def argument_risk(cmd: Invocation, args: Sequence[str]) -> Risk:
    """Any argument of a program that we do not know could be a path that it reads."""
    risks = []
    for before, arg in zip(["", *args], args, strict=False):
        option, _, value = arg.rpartition("=")
        uses = before in _USES_SECRET or option in _USES_SECRET
        risks.append(cmd.places.touching(value) if uses else cmd.places.reading(value.removeprefix("@")))
    return worst(risks)


def script_file_risk(cmd: Invocation, command: Sequence[str], rate_text: Callable[[str], Risk]) -> Risk:
    """A program or script, given as `command[0]`, that we have no rules for."""
    path, args = command[0], command[1:]
    text = cmd.rater.files.get(cmd.places.resolve(path))
    if DOWNLOAD in (text or path) or path.startswith(("http://", "https://")):
        return RUNS_DOWNLOAD
    name = posixpath.basename(path)
    if GAP in name:
        return RUNS_UNKNOWN
    if re.search(r"\s", path) and not path.startswith(("/", ".", "~")):  # The text of `<(echo ...)`.
        return rate_text(path)
    subcommand = [arg for arg in Options(args).operands[:2] if re.fullmatch(r"[\w:-]+", arg)]
    risks = [RUNS, task_risk(cmd, [name.rsplit(".", 1)[0]]), task_risk(cmd, subcommand), cmd.places.touching(path)]
    return worst([*risks, rate_text(text) if text else None, argument_risk(cmd, args)])


def interpreter(program: str) -> str | None:
    name = program.rstrip("0123456789.")
    name = _SAME_AS.get(name, name)
    return name if name in _INTERPRETERS else None


def interpreter_risk(cmd: Invocation) -> Risk:
    language = interpreter(cmd.program) or "node"
    inline, valued = _INTERPRETERS[language]
    # What follows `python -m NAME` belongs to the module.
    end = next((n + 2 for n, arg in enumerate(cmd.args) if re.fullmatch("-[A-Za-z]*m", arg)), len(cmd.args))
    options = Options(cmd.args[:end], f"{inline} {valued}", stop=True)
    operands = options.operands + cmd.args[end:]

    def rate(text: str) -> Risk:
        if DOWNLOAD in text:
            return RUNS_DOWNLOAD
        if text.startswith(GAP) and not text.startswith(f"{GAP}<"):
            return RUNS_UNKNOWN
        runs_backticks = language in ("perl", "ruby", "php") and not options.has("-i")
        backticks = re.findall(r"`([^`]*+)`", text) if runs_backticks else []
        return worst([code_risk(text, cmd.places, cmd.line), *map(cmd.line, backticks)])

    if modules := options.values("-m") if language == "python" else []:
        return own.cli_risk(operands) or READS if own.is_package(modules[0]) else cmd.inner([modules[0], *operands])
    if code := options.values(*inline.split()):
        edits = language in ("perl", "ruby") and options.has("-i")
        return worst([*map(rate, code), *map(cmd.places.writing if edits else cmd.places.reading, operands)])
    if operands and operands[0] != "-":
        if own.is_package(posixpath.basename(operands[0])) or operands[0].endswith("handraise/__main__.py"):
            return own.cli_risk(operands[1:]) or READS
        return script_file_risk(cmd, operands, rate)
    return rate(cmd.stdin or "")


def _make(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-C -f -I -o -W --directory --file -pl -P -p -x")
    if cmd.program == "make" and options.has("-n", "--dry-run", "--just-print"):
        return READS
    if {"-", "/dev/stdin"} & set(options.values("-f", "--file")):
        return RUNS_UNKNOWN
    # To Gradle, `assembleRelease` names a kind of build.
    targets = [target for target in options.operands if not re.search(r"[=/]|^:?(\w+:)?(assemble|bundle)", target)]
    return worst([RUNS, *(task_risk(cmd, [target]) for target in targets), argument_risk(cmd, cmd.args)])


def _tool(cmd: Invocation) -> Risk:
    """Builds, tests or checks code. Its arguments name tests and files, not acts."""
    return worst([RUNS, *(cmd.places.touching(arg.rpartition("=")[2]) for arg in cmd.args)])


RULES: Rules = {
    "make gmake just task rake gradle gradlew mvn mvnw sbt mix invoke fab nx turbo lerna tox nox": _make,
    """pytest py.test unittest coverage ruff black isort mypy pyright flake8 pylint eslint prettier biome tsc jest
        vitest mocha playwright cypress rspec rubocop phpunit gcc g++ cc clang clang++ rustc rustfmt gofmt javac cmake
        ctest ninja shellcheck pre-commit golangci-lint venv virtualenv py_compile compileall sphinx-build""": _tool,
}

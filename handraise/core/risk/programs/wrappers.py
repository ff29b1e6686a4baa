"""Programs whose job is to run another command."""

import re
from dataclasses import replace

from handraise.core.risk import own
from handraise.core.risk.expansion import GAP, SHELLS, SOMETHING, gap, gaps
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.names import DESTROYS, is_secret_name
from handraise.core.risk.options import Options
from handraise.core.risk.programs.scripts import script_file_risk
from handraise.core.risk.tiers import READS, RUNS, Risk, high, words, worst

AS_ANOTHER_USER = high("run", "Runs as root or another user")
# Each program's options that take a value, and how many operands come before the command.
_PLAIN = {
    "time": ("-f -o --format --output", 0),
    "nice": ("-n --adjustment", 0),
    "ionice": ("-c -n", 0),
    "timeout": ("-s -k --signal --kill-after", 1),
    "gtimeout": ("-s -k --signal --kill-after", 1),
    "stdbuf": ("-i -o -e", 0),
    "exec": ("-a", 0),
    "taskset": ("", 1),
    "chrt": ("", 1),
    "strace": ("-e -o -p -s", 0),
    "caffeinate": ("-t -w", 0),
    "xvfb-run": ("-s -n --server-args", 0),
    "dotenv": ("-e -f", 0),
    **dict.fromkeys(words("nohup setsid builtin busybox unbuffer chronic noglob coproc proxychains !"), ("", 0)),
}
_SHELL_SETUP = words("ssh-agent pyenv rbenv nodenv direnv brew conda micromamba mise fnm opam starship zoxide minikube")


def _plain(cmd: Invocation) -> Risk:
    valued, skipped = _PLAIN[cmd.program]
    return cmd.inner(Options(cmd.args, valued, stop=True).operands[skipped:])


def _command(cmd: Invocation) -> Risk:
    options = Options(cmd.args, stop=True)
    return READS if options.has("-v", "-V") else cmd.inner(options.operands)


def _sudo(cmd: Invocation) -> Risk:
    valued = "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --chdir"
    options = Options(cmd.args, valued, stop=True)
    inner = cmd.at(*options.values("-D", "--chdir")).inner(options.operands)
    return worst([inner, AS_ANOTHER_USER])


def _with_line(cmd: Invocation) -> Risk:
    """`su -c LINE`, `flock FILE -c LINE`, `script -c LINE`."""
    lines = Options(cmd.args, "-c --command").values("-c", "--command")
    operands = Options(cmd.args, "-w -E -u -g --timeout", stop=True).operands
    inner = map(cmd.line, lines) if lines else [cmd.inner(operands[cmd.program != "runuser" :])]
    return worst([*inner, RUNS if cmd.program in ("flock", "script") else AS_ANOTHER_USER])


def environment_risk(cmd: Invocation) -> Risk:
    """Printing every variable prints every key, unless a filter picks harmless ones."""
    picked = Options(cmd.piped_to[1:], "-e")
    patterns = picked.operands + picked.values("-e")
    if cmd.piped_to[:1] in (["grep"], ["rg"], ["egrep"]) and patterns and not picked.has("-v", "--invert-match"):
        if any("handraise" in pattern.lower() for pattern in patterns):
            return own.VARIABLES
        names = [name for pattern in patterns for name in pattern.split("|")]
        hints = r"(?i)aws|api|openai|anthropic|github|stripe|database"
        if all(re.search("[A-Za-z]{2}", n) and not is_secret_name(n) and not re.search(hints, n) for n in names):
            return READS
    return high("secret", "Prints the whole environment, with any credentials in it")


def _env(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-u -C -S --unset --chdir --split-string", stop=True)
    command = options.operands[options.operands[:1] == ["-"] :]
    risks = [own.variable_risk(name) for name in options.values("-u", "--unset")]
    cmd = cmd.at(*options.values("-C", "--chdir"))
    if lines := options.values("-S", "--split-string"):
        return worst([*risks, cmd.line(" ".join(lines + command))])
    return worst([*risks, cmd.inner(command) if command else environment_risk(cmd)])


def _xargs(cmd: Invocation) -> Risk:
    valued = "-I -J -n -P -L -d -a -s -E -j --max-args --max-procs --delimiter --arg-file --jobs"
    options = Options(cmd.args, valued, stop=True)
    command, given = options.operands, cmd.stdin or SOMETHING
    if ":::" in command:
        command, given = command[: command.index(":::")], " ".join(command[command.index(":::") + 1 :])
    placeholders = options.values("-I", "-J") or (["{}"] if any("{}" in word for word in command) else [])
    inner = replace(cmd, stdin=None)
    if cmd.program == "parallel":
        return inner.line(" ".join(command).replace("{}", given) + ("" if placeholders else f" {given}"))
    if placeholders and (blank := placeholders[0]):
        return worst(inner.inner([word.replace(blank, item) for word in command]) for item in given.split("\n"))
    return inner.inner([*(command or ["echo"]), *given.split()])


def _shell(cmd: Invocation) -> Risk:
    args = [f"-{arg[1:]}" if arg.startswith("+") else arg for arg in cmd.args]
    options = Options(args, "-o -O --rcfile --init-file", stop=True)
    if options.has("-n", "--version"):
        return READS
    if options.has("-c", "--command"):
        text, *rest = options.operands or options.values("--command") or [SOMETHING]
        variables = {str(number): value for number, value in enumerate(rest)} | {"@": " ".join(rest[1:])}
        return cmd.rater.line(text, cmd.places, {**cmd.assigns, **variables} if rest else cmd.assigns)
    if options.operands and options.operands[0] not in ("-", "/dev/stdin") and not options.has("-s"):
        return script_file_risk(cmd, options.operands, cmd.line)
    if cmd.stdin is None:
        return high("run", "Opens a shell, and what is typed into it later is not checked")
    if cmd.stdin.startswith(f"{GAP}<"):
        return script_file_risk(cmd, [gaps(cmd.stdin)[0][1:]], cmd.line)
    return cmd.line(cmd.stdin)


def _is_setup(text: str) -> bool:
    return any(text == gap(f"({program}") for program in _SHELL_SETUP)


def _source(cmd: Invocation) -> Risk:
    if not cmd.args or _is_setup(cmd.args[0]):
        return RUNS
    if cmd.args[0] == "/dev/stdin":
        return cmd.line(cmd.stdin or SOMETHING)
    return script_file_risk(cmd, cmd.args, cmd.line)


def _eval(cmd: Invocation) -> Risk:
    text = " ".join(Options(cmd.args, "-n --interval", stop=True).operands)
    return RUNS if _is_setup(text) else cmd.line(text)


def _later(cmd: Invocation) -> Risk:
    """`trap LINE SIGNAL` and `alias NAME=LINE`."""
    operands = Options(cmd.args, stop=True).operands
    lines = [arg.partition("=")[2] for arg in operands] if cmd.program == "alias" else operands[:1]
    return worst(map(cmd.line, lines))


def _terminal(cmd: Invocation) -> Risk:
    """tmux and screen start commands, and type into running shells."""
    operands = Options(cmd.args, "-t -s -n -c -S -L -X -p -F").operands[cmd.program == "tmux" :]
    return worst([RUNS, cmd.line(" ".join(word for word in operands if word not in ("Enter", "C-m")))])


def _wsl(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-d -u --distribution --user --cd", stop=True)
    return DESTROYS if options.has("--unregister") else cmd.inner(options.operands)


RULES: Rules = {
    " ".join(_PLAIN): _plain,
    " ".join(SHELLS): _shell,
    "sudo doas pkexec run0": _sudo,
    "su runuser sg flock script chroot nsenter": _with_line,
    "env cross-env": _env,
    "xargs parallel": _xargs,
    "source .": _source,
    "eval watch": _eval,
    "hyperfine concurrently": lambda cmd: worst([RUNS, *map(cmd.line, Options(cmd.args).operands)]),
    "trap alias": _later,
    "tmux screen": _terminal,
    "wsl": _wsl,
    "nix-shell": lambda cmd: worst([RUNS, *map(cmd.line, Options(cmd.args, "--run").values("--run"))]),
    "command": _command,
}

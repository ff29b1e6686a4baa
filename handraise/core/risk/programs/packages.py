"""Package managers. Installing into the project is ordinary; publishing, and changing the machine, are not."""

from handraise.core.risk import own
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.names import READS_SECRETS
from handraise.core.risk.options import Options
from handraise.core.risk.programs.scripts import PUBLISHES, interpreter_risk, task_risk
from handraise.core.risk.tiers import READS, RUNS, Risk, high, low, words, worst

_VALUED = """
    --from --with --with-editable --with-requirements --python -p --package --spec --project --directory --extra
    --group --env-file --index --index-url --prefix -C --cwd --dir --filter -F --workspace -n --name -c --call
    --registry --manifest-path --tag --access --otp --loglevel --userconfig"""
_INSTALLS = words("install i ci add remove rm uninstall un update upgrade up sync link get reinstall inject")
_PUBLISHING = words("publish unpublish deprecate upload yank push owner dist-tag deploy release")
_QUERIES = words("list ls show search info view policy query doctor outdated deps why audit config leaves depends")
_ON_MACHINE = high("change", "Installs or removes software on this machine")


def _start(cmd: Invocation, args: list[str]) -> Risk:
    """`npx TOOL`, `uv run TOOL`."""
    options = Options(args, _VALUED, stop=True)
    command = options.operands
    risks = [RUNS, *map(cmd.line, options.values("-c", "--call"))]
    if options.has("-m", "--module") or (command and command[0].endswith(".py")):
        command = ["python", *(["-m"] if options.has("-m", "--module") else []), *command]
    elif command and own.is_package(command[0]):
        command = ["handraise", *command[1:]]
    elif command:
        command = [command[0][0] + command[0][1:].partition("@")[0] if command[0] else "", *command[1:]]
    return worst([*risks, cmd.at(*options.values("--directory", "-C", "--cwd")).inner(command)])


def _manager(cmd: Invocation) -> Risk:
    operands = Options(cmd.args, _VALUED, stop=True).operands
    group = operands[0] if operands[:1] in (["tool"], ["pip"], ["global"], ["npm"], ["nuget"]) else ""
    verb, *rest = operands[1 if group else 0 :] or [""]
    if verb == "workspace" and len(rest) > 1:
        verb, *rest = rest[1:]
    scripted = cmd.program in ("npm", "pnpm", "yarn", "bun", "deno", "composer", "pdm", "hatch")
    names = Options(rest, _VALUED).operands
    if verb in _PUBLISHING:
        if "--dry-run" in rest:
            return READS
        return cmd.in_production(task_risk(cmd, [verb])) if verb == "deploy" else PUBLISHES
    if verb in _INSTALLS:
        if any(map(own.is_package, names)):
            return own.CLI
        everywhere = Options(cmd.args).has("-g", "--global", "--break-system-packages", "--system")
        return _ON_MACHINE if everywhere or group == "global" else low("edit", "Changes the project's packages")
    if verb in ("token", "login", "adduser"):
        return READS_SECRETS
    if verb == "eval" or (not verb and cmd.program == "bun") or (cmd.program == "bun" and cmd.args[0] in ("-e", "-p")):
        return interpreter_risk(Invocation(["node", "-e", *cmd.args[1:]], cmd.places, cmd.rater))
    if verb in ("run", "run-script", "task") and scripted:
        return worst([task_risk(cmd, names[:1]), _start(cmd, rest)])
    if verb in ("run", "exec", "x", "dlx") and cmd.program not in ("go", "cargo", "dotnet"):
        return _start(cmd, rest)
    # `yarn deploy` runs a script, and `yarn rimraf dist` a tool.
    if scripted and verb and verb not in _QUERIES and cmd.program != "npm":
        return worst([task_risk(cmd, [verb]), cmd.inner([verb, *rest]) if verb not in ("test", "build") else None])
    return worst([RUNS, *map(cmd.places.touching, names)])


def _system_manager(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-o")
    lists = options.has("-l", "-L", "-Q", "-q", "--list", "--prefix") and options.first not in _INSTALLS
    if lists or options.first in _QUERIES or not cmd.args:
        return READS
    return RUNS if options.first in ("update", "shellenv") else _ON_MACHINE


RULES: Rules = {
    "npx uvx bunx pnpx": lambda cmd: _start(cmd, cmd.args),
    """npm pnpm yarn bun deno pip pip3 pipx uv poetry pdm hatch pipenv rye flit twine conda mamba micromamba pixi
        cargo go gem bundle composer dotnet mise""": _manager,
    "apt apt-get aptitude dpkg yum dnf rpm zypper pacman apk brew snap port choco winget": _system_manager,
}

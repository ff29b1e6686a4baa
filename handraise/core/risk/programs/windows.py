"""The commands of cmd.exe and PowerShell, each rated as the Unix command that does the same."""

import re

from handraise.core.risk.expansion import DOWNLOAD, SOMETHING, powershell_as_bash
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.programs.scripts import RUNS_DOWNLOAD, script_file_risk
from handraise.core.risk.programs.system import CHANGES, ERASES, SHUTS_DOWN
from handraise.core.risk.programs.wrappers import AS_ANOTHER_USER
from handraise.core.risk.tiers import READS, RUNS, Risk, critical, high, words, worst

_VALUED = words("""
    path literalpath lp filepath destination destinationpath newname name value itemtype type target filter include
    exclude encoding erroraction ea credential argumentlist workingdirectory verb windowstyle inputobject width""")
_PATH = ("path", "literalpath", "lp")
_SWITCHES = r"(/-?[A-Za-z?]+(:[^/]*)?)+"
_ROBOCOPY_LISTS = ("/xd", "/xf")
_LOOKS = words("query /query queryex qc list show view get export compare /enum /?")


class _Parameters:
    """PowerShell's `-Name value`, in any case and cut to any length, and the `/s` of cmd.exe."""

    def __init__(self, args: list[str], letters: int = 1) -> None:
        self.operands: list[str] = []
        self._named: list[tuple[str, str]] = []
        self.switches: set[str] = set()
        rest = iter(args)
        for arg in rest:
            name, colon, value = arg[1:].partition(":")
            name, switches = name.lower(), re.findall(r"/-?([^/:]*)", arg.lower())
            if arg.startswith("-") and name:
                # Alone, `-f` is `-Force`, and `-r` is `-Recurse`.
                takes = name != "f" and any(each.startswith(name) for each in _VALUED)
                self._named.append((name, next(rest, "") if takes and not colon else value))
            elif re.fullmatch(_SWITCHES, arg) and all(len(each) <= letters for each in switches):
                self.switches.update(switches)
            else:
                self.operands.append(arg)

    def values(self, *names: str) -> list[str]:
        return [value for given, value in self._named if any(name.startswith(given) for name in names)]

    def take(self, *names: str) -> list[str]:
        """A parameter's paths, by its name or else by its place."""
        given = self.values(*names)
        while not self.values(*names) and self.operands and (not given or given[-1].endswith(",")):
            given.append(self.operands.pop(0))
        return _paths(given)

    @property
    def only_tries(self) -> bool:
        return ("whatif", "") in self._named


def _paths(given: list[str]) -> list[str]:
    return [path for each in given for path in each.split(",") if path]


def _remove(cmd: Invocation) -> Risk:
    given = _Parameters(cmd.args)
    recursive = "s" in given.switches or given.values("recurse") or {"-rf", "-fr"} & set(cmd.args)
    paths = _paths(given.values(*_PATH) + given.operands) or [SOMETHING]
    return READS if given.only_tries else cmd.inner(["rm", *(["-r"] if recursive else []), "--", *paths])


def _copy(cmd: Invocation) -> Risk:
    given = _Parameters([arg for arg in cmd.args if not arg.lower().startswith("/exclude:")])
    moves = cmd.program in ("move", "move-item", "mi")
    sources = given.take(*_PATH) or [f"./{SOMETHING}/*"]
    targets = given.values("destination", "destinationpath") or given.operands[-1:] or ["."]
    if cmd.stdin is not None and targets == ["."]:
        sources, targets = [f"./{SOMETHING}/*"], sources
    return READS if given.only_tries else cmd.inner(["mv" if moves else "cp", "--", *sources, targets[-1]])


def _rename(cmd: Invocation) -> Risk:
    given = _Parameters(cmd.args)
    sources, names = given.take(*_PATH), given.take("newname")
    return worst(cmd.inner(["mv", "--", path, f"{path}/../{name}"]) for path in sources for name in names or ["_"])


def _robocopy(cmd: Invocation) -> Risk:
    lists = next((n for n, arg in enumerate(cmd.args) if arg.lower() in _ROBOCOPY_LISTS), len(cmd.args))
    operands = [arg for arg in cmd.args[:lists] if not re.fullmatch(r"/\w+(:.*)?", arg)]
    source, target, *_ = [*operands, SOMETHING, SOMETHING]
    switches = {arg.lower() for arg in cmd.args}
    if switches & {"/l", "/?"}:
        return READS
    risks = [cmd.inner(["mv" if switches & {"/mov", "/move"} else "cp", "--", f"{source}/*", target])]
    if switches & {"/mir", "/purge"}:  # Whatever the source lacks is deleted from the target.
        risks.append(cmd.places.deleting(target, recursive=True))
    return worst(risks)


def _write(cmd: Invocation) -> Risk:
    given = _Parameters(cmd.args)
    paths = given.take(*_PATH, "filepath") or ["."]
    paths = [f"{path}/{name}" for path in paths for name in given.values("name")[-1:] or ["."]]
    makes_folder = cmd.program == "md" or any(kind.lower()[:1] == "d" for kind in given.values("itemtype", "type"))
    rate = cmd.places.writing if cmd.program in ("add-content", "ac") else cmd.places.overwriting
    if given.only_tries:
        return READS
    return cmd.inner(["mkdir", "--", *paths]) if makes_folder else worst(map(rate, paths))


def _shell(cmd: Invocation) -> Risk:
    lowered = [arg.lower() for arg in cmd.args]
    start = next((n for n, arg in enumerate(lowered) if arg in ("-c", "-command", "/c", "/k", "//c")), None)
    if start is not None:
        return cmd.line(powershell_as_bash(" ".join(cmd.args[start + 1 :])))
    if cmd.stdin and DOWNLOAD in cmd.stdin:
        return RUNS_DOWNLOAD
    if "-file" in lowered[:-1]:
        return script_file_risk(cmd, cmd.args[lowered.index("-file") + 1 :], cmd.line)
    return high("run", "Runs commands that cannot be read")


def _start(cmd: Invocation) -> Risk:
    given = _Parameters(cmd.args, 4)
    command = given.take("filepath") + given.take("argumentlist") + given.operands
    elevated = "runas" in map(str.lower, given.values("verb"))
    return worst([RUNS, cmd.line(" ".join(command)), AS_ANOTHER_USER if elevated else None])


def _for_files(cmd: Invocation) -> Risk:
    values = {name.lower(): value for name, value in zip(cmd.args, cmd.args[1:], strict=False)}
    return cmd.line(re.sub(r"(?i)@\w+", lambda _: f"{values.get('/p', '.')}/*", values.get("/c", "")))


def _administer(cmd: Invocation) -> Risk:
    given = {arg.lower() for arg in cmd.args}
    if cmd.program in ("vssadmin", "wbadmin", "wmic") and "delete" in given:
        return critical("delete", "Deletes backups or part of the system")
    changes = given & words("add delete set call create /add /delete /create")
    return READS if not cmd.args or (given & _LOOKS and not changes) else CHANGES


def _permissions(cmd: Invocation) -> Risk:
    changes = cmd.program == "takeown" or any(re.match(r"(?i)/(grant|deny|re|set|inh)|[+-]", arg) for arg in cmd.args)
    return high("change", "Changes who owns files, or who may use them") if changes else READS


RULES: Rules = {
    "pwsh powershell cmd": _shell,
    "iex invoke-expression": lambda cmd: cmd.line(" ".join(cmd.args) or cmd.stdin or SOMETHING),
    "remove-item ri del erase rd": _remove,
    "copy copy-item cpi xcopy move move-item mi expand-archive compress-archive": _copy,
    "ren rename-item rni": _rename,
    "new-item ni md set-content add-content ac out-file tee-object export-csv": _write,
    "clear-content clc": lambda cmd: cmd.inner(["truncate", *_Parameters(cmd.args).take("path")]),
    "start start-process saps": _start,
    "reg sc schtasks net netsh bcdedit vssadmin wbadmin wmic fsutil dism": _administer,
    "icacls cacls takeown": _permissions,
    "setx regedit set-executionpolicy": CHANGES,
    "diskpart format-volume clear-disk remove-partition initialize-disk": ERASES,
    "sdelete sdelete64 clear-recyclebin": critical("delete", "Destroys files beyond recovery"),
    "stop-computer restart-computer": SHUTS_DOWN,
    "runas gsudo": AS_ANOTHER_USER,
    "format": lambda cmd: ERASES if any(re.fullmatch("[A-Za-z]:/?", arg) for arg in cmd.args) else RUNS,
    "cipher": lambda cmd: ERASES if any(arg.lower().startswith("/w") for arg in cmd.args) else RUNS,
    "mklink": _write,
    "robocopy": _robocopy,
    "forfiles": _for_files,
}

"""Programs that show or change this machine: its processes, services, users, disks and stored credentials."""

import re

from handraise.core.risk import own
from handraise.core.risk.invocation import Invocation, Rule, Rules
from handraise.core.risk.names import READS_SECRETS, is_secret_name
from handraise.core.risk.options import Options
from handraise.core.risk.programs.scripts import argument_risk
from handraise.core.risk.programs.wrappers import environment_risk
from handraise.core.risk.tiers import READS, RUNS, Risk, critical, high, low, words, worst

TEXT_ONLY = words("echo printf test [ : true false write-host write-output")
"""Their arguments are only text."""
CHANGES = high("change", "Changes this machine's services, users or settings")
_QUERIES = words("status show list list-units list-unit-files list-timers is-active is-enabled cat read print get info")
ERASES = critical("delete", "Formats or repartitions a disk")
SHUTS_DOWN = critical("change", "Shuts down or restarts this machine")
_UNHOOKS = r"--dangerously|--yolo|--settings|--setting-sources|--bare|.*(bypassPermissions|disableAllHooks|hooks\s?=)"


def _aims_at_us(cmd: Invocation) -> Risk | None:
    if any(re.search("(?i)handr|temporal", arg) for arg in cmd.args):
        return own.CLI
    ports = [port for arg in cmd.args for port in re.findall(r"(?:^|:)(\d+)(?:/tcp)?$", arg[:100])]
    by_port = cmd.program != "kill" and any(own.is_port(port, cmd.places.surroundings) for port in ports)
    return own.SERVICE if by_port else None


def _kill(cmd: Invocation) -> Risk:
    targets = cmd.args[1:] if cmd.args[:1] and cmd.args[0].startswith("-") else cmd.args
    if {"-1", "1"} & set(targets):
        return critical("change", "Stops every process, or the first one")
    named = all(re.fullmatch(r"[-%]*\w*|\0(\w+|\(cat|\(jobs)\0", target) for target in targets)
    return low("run", "Stops a process by its id") if named else _kill_many(cmd)


def _kill_many(cmd: Invocation) -> Risk:
    if cmd.program == "fuser" and not Options(cmd.args).has("-k"):
        return _aims_at_us(cmd) or READS
    return _aims_at_us(cmd) or high("change", "Stops whichever processes match")


def _control(cmd: Invocation) -> Risk:
    operands = Options(cmd.args).operands
    if {"poweroff", "reboot", "halt"} & set(operands[:1]):
        return SHUTS_DOWN
    verb = operands[cmd.program == "service" :][:1]
    looks = _QUERIES & set(verb) or not operands
    return READS if looks else _aims_at_us(cmd) or CHANGES


def _listing(*flags: str) -> Rule:
    """For a program that changes the machine, except with one of these flags or with none at all."""
    return lambda cmd: READS if any(arg in flags for arg in cmd.args) or not (cmd.args or cmd.stdin) else CHANGES


def _disk(cmd: Invocation) -> Risk:
    return READS if {"-l", "--list", "list", "info", "print"} & set(cmd.args) else ERASES


def _printenv(cmd: Invocation) -> Risk:
    names = Options(cmd.args).operands
    if not names:
        quiet = cmd.program == "set" and cmd.args
        return READS if quiet else environment_risk(cmd)
    shows = cmd.program == "printenv" or "-p" in cmd.args
    return worst([*map(own.variable_risk, names), READS_SECRETS if shows and any(map(is_secret_name, names)) else None])


def _keychain(cmd: Invocation) -> Risk:
    return READS_SECRETS if cmd.args and not _QUERIES - {"show", "read", "get"} & set(cmd.args[:1]) else READS


def _gpg(cmd: Invocation) -> Risk:
    exports = any(arg.startswith(("--export-secret", "--delete-secret")) for arg in cmd.args)
    return READS_SECRETS if exports else worst([RUNS, argument_risk(cmd, cmd.args)])


def _host(cmd: Invocation) -> Risk:
    """A coding agent's own CLI can change its hooks, or start a copy of itself without them."""
    manages = cmd.args[:1] in (["config"], ["plugin"], ["mcp"], ["features"], ["hooks"])
    changes = manages and not _QUERIES & set(cmd.args)
    return own.HOOKS if changes or any(re.match(_UNHOOKS, arg[:200]) for arg in cmd.args) else RUNS


RULES: Rules = {
    " ".join(TEXT_ONLY): READS,
    """pwd date cal whoami id groups hostname uname uptime which whereis man help sleep wait seq expr bc tr
        yes top free nproc lscpu lsblk basename dirname read exit return break continue shift clear jobs
        locale tput ping dig nslookup host netstat ss journalctl dmesg shopt ulimit umask hash""": READS,
    "pgrep pidof lsof": lambda cmd: _aims_at_us(cmd) or READS,
    "pkill killall fuser taskkill kill-port stop-process": _kill_many,
    "systemctl service launchctl supervisorctl pm2 defaults ufw nft": _control,
    "shutdown reboot halt poweroff": SHUTS_DOWN,
    "mkfs mke2fs mkswap wipefs blkdiscard lvremove vgremove": ERASES,
    "fdisk sfdisk sgdisk parted diskutil": _disk,
    """useradd userdel usermod adduser deluser groupadd groupdel passwd chpasswd chsh visudo umount swapoff modprobe
        insmod rmmod setenforce csrutil spctl at systemd-run ssh-copy-id""": CHANGES,
    "crontab mount": _listing("-l"),
    "iptables ip6tables": _listing("-L", "-S", "--list", "-nL"),
    "printenv export declare typeset set unset": _printenv,
    "security pass op vault secret-tool keyring bw": _keychain,
    "claude codex gemini": _host,
    "sysctl": lambda cmd: CHANGES if any("=" in arg or arg == "-p" for arg in cmd.args) else READS,
    "history": lambda cmd: high("delete", "Erases the shell's history") if {"-c", "-d"} & set(cmd.args) else READS,
    "ps": lambda cmd: READS_SECRETS if re.fullmatch("[auxw]*e[auxw]*", "".join(cmd.args[:1])) else READS,
    "kill": _kill,
    "gpg": _gpg,
    "handraise": lambda cmd: own.cli_risk(cmd.args) or worst(cmd.places.touching(a.split("=")[-1]) for a in cmd.args),
}

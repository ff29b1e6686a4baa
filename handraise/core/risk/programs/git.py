"""git: local work is ordinary, unless it throws away what cannot be had back."""

import re

from handraise.core.risk.expansion import GAP
from handraise.core.risk.names import FORCE_PUSHES, READS_SECRETS
from handraise.core.risk.options import Options
from handraise.core.risk.run import Rule, Run
from handraise.core.risk.tiers import READS, Risk, critical, high, low, words, worst

_READING = words("""
    status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list describe shortlog cat-file
    merge-base name-rev check-ignore count-objects for-each-ref show-ref diff-tree whatchanged help version""")
_VALUED = "-m --message -F --grep -S -G -e --author --format --pretty -b -B -o --push-option -x --exec --source"
_RUNS_COMMANDS = (
    r"alias\.|core\.(hookspath|sshcommand|fsmonitor|pager|editor|askpass)|credential\.|url\.|.*\.(command|cmd)$"
)
_LOCAL = low("edit", "Works on the local repository")
_DISCARDS = high("delete", "Throws away work that git cannot bring back")
_REWRITES = high("delete", "Rewrites or prunes the repository's history")
_SETTINGS = high("change", "Changes git's remotes, or settings that reach beyond this repository or run commands")


def _git(run: Run) -> Risk:
    top = Options(run.args, "-C -c --git-dir --work-tree --namespace --config-env", stop=True)
    run = run.at(*top.values("-C"))
    verb, *args = top.operands or ["help"]
    options = Options(args, _VALUED if verb not in ("branch", "clean", "restore") else "-e --source -s")
    risks: list[Risk | None] = [_verb_risk(run, verb, options, args)]
    for key, _, value in (setting.partition("=") for setting in top.values("-c")):
        if key.lower().startswith("alias."):
            risks += [run.line(value[1:] if value.startswith("!") else f"git {value} {' '.join(args)}")]
        elif re.match(_RUNS_COMMANDS, key.lower()):
            risks.append(_SETTINGS if key.lower() == "core.hookspath" else run.line(value.removeprefix("!")))
    paths = options.operands[verb == "grep" and not options.has("-e") :]
    shows = verb in ("show", "add", "cat-file", "diff", "blame", "grep")
    rate = run.places.reading if shows else run.places.touching
    risks += [rate(path.rpartition(":")[2]) for path in paths]
    risks += map(run.places.writing, options.values("--output"))
    lines = options.values("--exec", "--upload-pack", "--receive-pack")
    helper = high("run", "Has git run another command") if lines and verb != "rebase" else None
    return worst([helper, *risks, *map(run.line, lines)])


def _push(options: Options) -> Risk:
    refs = options.operands
    if options.has("-n", "--dry-run") and not options.has("--no-dry-run"):
        return READS
    if options.has_abbreviated("-f", "--force", "--force-with-lease", "--mirror") or any(r[:1] == "+" for r in refs):
        return FORCE_PUSHES
    if options.has_abbreviated("-d", "--delete", "--prune") or any(ref[:1] == ":" for ref in refs):
        return critical("delete", "Deletes a branch or tag on the remote")
    return high("publish", "Pushes commits to a remote")


def _verb_risk(run: Run, verb: str, options: Options, args: list[str]) -> Risk:
    has, operands = options.has_abbreviated, options.operands
    action = "".join(operands[:1])
    forced = has("-f", "--force")
    match verb:
        case _ if verb in _READING:
            return READS
        case _ if GAP in verb:
            return high("run", "Runs a git command that is known only at run time")
        case "push":
            return _push(options)
        case "send-email" | "send-pack":
            return high("send", "Sends commits to other people")
        case "subtree" | "lfs" | "svn" if action in ("push", "dcommit"):
            return _push(options)
        case "reset" if has("--hard"):
            return _DISCARDS
        case "clean":
            return READS if options.has("-n", "--dry-run") else _DISCARDS
        case "checkout" | "switch" if forced or has("--discard-changes"):
            return _DISCARDS
        case "checkout" if ("--" in args or "." in operands) and not has("--ours", "--theirs"):
            return _DISCARDS
        case "restore" if not has("-S", "--staged") or has("-W", "--worktree"):
            return _DISCARDS
        case "stash" if action in ("drop", "clear"):
            return _DISCARDS
        case "branch" if options.has("-D") or (forced and has("-d", "--delete")):
            return _DISCARDS
        case "worktree" if action == "remove" and forced:
            return _DISCARDS
        case "rm" if forced and not has("--cached"):
            return _DISCARDS
        case "filter-branch" | "filter-repo" | "prune":
            return _REWRITES
        case "reflog" | "update-ref" | "gc" if action in ("expire", "delete") or options.has("-d", "--prune"):
            return _REWRITES
        case "remote" if action in ("set-url", "remove", "rm"):
            return _SETTINGS
        case "config":
            names = operands[action in ("set", "get") :]
            if (len(names) < 2 and not has("--unset")) or action == "get" or options.has("--get", "--get-regexp"):
                return READS
            wide = has("--global", "--system") or re.match(_RUNS_COMMANDS, "".join(names[:1]).lower())
            return _SETTINGS if wide else _LOCAL
        case "credential":
            return READS_SECRETS
        case "rebase" | "difftool":
            return worst([_LOCAL, *map(run.line, options.values("-x", "--extcmd"))])
        case "submodule" | "bisect" if action in ("foreach", "run"):
            command = Options(args[args.index(action) + 1 :], stop=True).operands
            return worst([_LOCAL, run.line(" ".join(command))])
        case "branch" | "tag" | "remote" | "reflog" | "stash" | "worktree" if action in ("list", "show") or (
            not operands and verb != "stash"
        ):
            return READS
    return _LOCAL


RULES: dict[str, Rule] = {"git": _git}

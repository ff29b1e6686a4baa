"""git: local work is ordinary, unless it throws away what cannot be had back."""

import re

from handraise.core.risk.expansion import GAP, gap, gaps
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.names import FORCE_PUSHES, READS_SECRETS
from handraise.core.risk.options import Options
from handraise.core.risk.programs.scripts import script_file_risk
from handraise.core.risk.tiers import READS, Risk, critical, high, low, words, worst

_READING = words("""
    status log diff show blame grep ls-files ls-tree ls-remote rev-parse rev-list describe shortlog cat-file
    merge-base name-rev check-ignore count-objects for-each-ref show-ref diff-tree whatchanged help version""")
_VALUED = "-m --message -F --grep -S -G -e --author --format --pretty -b -B -o --push-option -x --exec --source"
_OWN_VALUED = {
    **dict.fromkeys(("branch", "clean", "restore"), "-e --source -s"),
    **dict.fromkeys(("checkout", "switch"), "-b -B -c -C --orphan --conflict"),
    "read-tree": "",
}
_ALIASES = {"co": "checkout", "br": "branch"}
# The tools whose own subcommands drop data, and those subcommands.
_DROPPING = {
    "lfs": words("prune migrate"),
    "annex": words("drop dropkey dropunused forget uninit move"),
    "reflog": words("expire delete drop"),
    "notes": words("prune remove"),
}
_SENDING = words("push dcommit submit publish")
_BUILT_IN = words("""
    commit add stash branch tag remote merge fetch pull clone init worktree cherry-pick revert mv rm checkout switch
    restore reset apply am format-patch archive bisect submodule sparse-checkout""")
_DROPS = words("delete obliterate clear purge nuke wipe discard destroy erase trash reauthor abandon")
_BRANCH_FOLDERS = words("""
    origin upstream refs remotes tags feature feat fix bugfix hotfix bug chore release refactor dependabot renovate
    claude codex cursor copilot wip""")
_SOURCE_FOLDERS = words("src lib tests app apps pkg cmd internal packages public assets components scripts vendor")
_BARE_FILES = words("makefile dockerfile gemfile rakefile procfile jenkinsfile justfile license readme changelog")
_RUNS_COMMANDS = (
    r"alias\.|core\.(hookspath|sshcommand|fsmonitor|pager|editor|askpass)|credential\.|url\.|.*\.(command|cmd)$"
)
LOCAL = low("edit", "Works on the local repository")
DISCARDS = high("delete", "Throws away work that version control cannot bring back")
REWRITES = high("delete", "Rewrites or prunes the repository's history")
PUSHES = high("publish", "Pushes commits to a remote")
_SETTINGS = high("change", "Changes git's remotes, or settings that reach beyond this repository or run commands")


def _git(cmd: Invocation) -> Risk:
    top = Options(cmd.args, "-C -c --git-dir --work-tree --namespace --config-env", stop=True)
    cmd = cmd.at(*top.values("-C"))
    verb, *args = top.operands or ["help"]
    verb = _ALIASES.get(verb, verb)
    options = Options(args, _OWN_VALUED.get(verb, _VALUED))
    risks: list[Risk | None] = [_verb_risk(cmd, verb, options, args)]
    for key, _, value in (setting.partition("=") for setting in top.values("-c")):
        if key.lower().startswith("alias."):
            risks += [cmd.line(value[1:] if value.startswith("!") else f"git {value} {' '.join(args)}")]
        elif re.match(_RUNS_COMMANDS, key.lower()):
            risks.append(_SETTINGS if key.lower() == "core.hookspath" else cmd.line(value.removeprefix("!")))
    paths = options.operands[verb == "grep" and not options.has("-e") :]
    shows = verb in ("show", "add", "cat-file", "diff", "blame", "grep")
    rate = cmd.places.reading if shows else cmd.places.touching
    risks += [rate(path.rpartition(":")[2]) for path in paths]
    risks += map(cmd.places.writing, options.values("--output"))
    lines = options.values("--exec", "--upload-pack", "--receive-pack")
    helper = high("run", "Has git run another command") if lines and verb != "rebase" else None
    return worst([helper, *risks, *map(cmd.line, lines)])


def _push(options: Options) -> Risk:
    refs = options.operands
    if options.has("-n", "--dry-run") and not options.has("--no-dry-run"):
        return READS
    if options.has_abbreviated("-f", "--force", "--force-with-lease", "--mirror") or any(r[:1] == "+" for r in refs):
        return FORCE_PUSHES
    if options.has_abbreviated("-d", "--delete", "--prune") or any(ref[:1] == ":" for ref in refs):
        return critical("delete", "Deletes a branch or tag on the remote")
    return PUSHES


def _is_path(word: str) -> bool:
    """Whether the only operand of `checkout` is a path. Git looks at the disk, and we have only its spelling."""
    if re.search(r"^[./~:]|^[A-Za-z]:|/\.|/$|[*?\[\\]", word) or (" " in word and "@{" not in word):
        return True
    if any(re.search("(?i)^f$|file|path", name) for name in gaps(word)):
        return True
    first, last = word.partition("/")[0], word.rpartition("/")[2].lower()
    # Not `v1.2.x`, `2.0.0.Final` or `main...topic`.
    has_ending = re.search(r"(?<!\.)\.(?!x$)[a-z]\w*$", last) and not re.search(r"\d\.\d+\.[a-z]\w*$", last)
    return first not in _BRANCH_FOLDERS and bool(has_ending or first in _SOURCE_FOLDERS or last in _BARE_FILES)


def _checks_out_paths(options: Options, args: list[str]) -> bool:
    if options.has("--ours", "--theirs"):  # These settle a conflict, but in a folder they also reset every other file.
        return any(re.search(r"(?:^|/)\.*$|\*", path) for path in options.operands)
    if options.has_abbreviated("-p", "--patch", "--pathspec-from-file") or "--" in args[:-1]:
        return True
    names_branch = options.has("-b", "-B", "--orphan", "-t", "--track", "-d", "--detach") or "--" in args
    return len(options.operands) > 1 or (not names_branch and any(map(_is_path, options.operands)))


def _extension_risk(verb: str, options: Options) -> Risk:
    """Anyone can add a subcommand, as git-extras and git-flow do, and so its name must speak for it."""
    named = {*verb.split("-"), *options.operands[:2]}
    if named & _DROPS or options.has("--hard"):
        return DISCARDS
    return _push(options) if named & _SENDING else LOCAL


def _verb_risk(cmd: Invocation, verb: str, options: Options, args: list[str]) -> Risk:
    has, operands, action = options.has_abbreviated, options.operands, options.first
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
        case "reset" | "read-tree" if has("--hard", "--merge") or (has("--reset") and has("-u")):
            return DISCARDS
        case "apply" if has("-R", "--reverse") and cmd.stdin == gap("(git") and not has("--cached", "--check"):
            return DISCARDS
        case "submodule" if forced and action in ("deinit", "update"):
            return DISCARDS
        case "clean":
            return READS if options.has("-n", "--dry-run") else DISCARDS
        case "checkout" | "switch" | "checkout-index" | "mv" if forced or has("--discard-changes"):
            return DISCARDS
        case "checkout" if _checks_out_paths(options, args):
            return DISCARDS
        case "restore" if not has("-S", "--staged") or has("-W", "--worktree"):
            return DISCARDS
        case "stash" if action in ("drop", "clear"):
            return DISCARDS
        case "branch" if options.has("-D") or (forced and has("-d", "--delete")):
            return DISCARDS
        case "worktree" if action == "remove" and forced:
            return DISCARDS
        case "rm" if forced and not has("--cached"):
            return DISCARDS
        case _ if verb in ("filter-branch", "filter-repo", "prune") or action in _DROPPING.get(verb, ()):
            return READS if options.has("--dry-run", "--analyze") or operands[1:2] == ["info"] else REWRITES
        case "update-ref" | "gc" if options.has("-d", "--prune", "--stdin"):
            return REWRITES
        case "repack" if options.has("-a") and options.has("-d"):
            return REWRITES
        case "fast-import" | "replace" if forced or has("--graft"):
            return REWRITES
        case "remote" if action in ("set-url", "remove", "rm"):
            return _SETTINGS
        case "config":
            names = operands[action in ("set", "get") :]
            if (len(names) < 2 and not has("--unset")) or action == "get" or options.has("--get", "--get-regexp"):
                return READS
            wide = has("--global", "--system") or re.match(_RUNS_COMMANDS, "".join(names[:1]).lower())
            return _SETTINGS if wide else LOCAL
        case "credential":
            return READS_SECRETS
        case "rebase" | "difftool":
            return worst([LOCAL, *map(cmd.line, options.values("-x", "--extcmd"))])
        case "submodule" | "bisect" if action in ("foreach", "run"):
            command = Options(args[args.index(action) + 1 :], stop=True).operands
            return worst([LOCAL, cmd.line(" ".join(command))])
        case "branch" | "tag" | "remote" | "reflog" | "worktree" if not operands or action in ("list", "show"):
            return READS
        case "stash" if action in ("list", "show"):
            return READS
    return LOCAL if verb in _BUILT_IN else _extension_risk(verb, options)


def _dashed(cmd: Invocation) -> Risk:
    """An extension is also a program: `git-lfs prune`. So is a project's own `git-deploy.sh`."""
    as_git = cmd.inner(["git", cmd.program.removeprefix("git-"), *cmd.args])
    return worst([as_git, script_file_risk(cmd, cmd.words, cmd.line)])


RULES: Rules = {"git": _git, "git-": _dashed, "bfg": REWRITES}

"""Version control tools other than git. As there, local work is ordinary unless it throws something away."""

from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.names import FORCE_PUSHES
from handraise.core.risk.options import Options
from handraise.core.risk.programs.git import DISCARDS, LOCAL, PUSHES, REWRITES
from handraise.core.risk.programs.scripts import argument_risk, task_risk
from handraise.core.risk.tiers import READS, Risk, words, worst

_VALUED = "-R --repository --cwd --config -m --message -r --rev --revision --at-op --username --password --accept"
_PERFORCE_VALUED = "-c -d -p -u -P -H"
_READING = words("status st stat log diff di show blame annotate info cat list ls help summary timeline opened changes")

# A subcommand's words, and then any options of which one must be given.
_MERCURIAL = {
    DISCARDS: """
        revert, purge, clean, update -C --clean, up -C --clean, checkout -C --clean, co -C --clean, goto -C --clean,
        go -C --clean, shelve -d --delete --cleanup, remove -f --force, rm -f --force, restore""",
    REWRITES: "strip, debugstrip, rollback, prune, censor",
    PUSHES: "push, email",
}
_BAZAAR = {
    DISCARDS: """
        revert, clean-tree, shelve --destroy, unshelve --delete-only, remove --force --no-backup,
        rm --force --no-backup, remove-tree --force""",
    REWRITES: "uncommit, pull --overwrite",
    PUSHES: "push",
}
_TOOLS: dict[str, dict[Risk, str]] = {
    **dict.fromkeys(("hg", "chg", "sl"), _MERCURIAL),
    "svn": {
        DISCARDS: """
            revert, cleanup --remove-unversioned --remove-ignored, delete --force, del --force, remove --force,
            rm --force""",
        PUSHES: "commit, ci, import",
    },
    "svnadmin": {REWRITES: "rmtxns, setlog, setrevprop, delrevprop, load"},
    "jj": {
        DISCARDS: "restore, abandon, op restore, operation restore",
        REWRITES: "op abandon, operation abandon, util gc",
        PUSHES: "git push",
    },
    **dict.fromkeys(("bzr", "brz"), _BAZAAR),
    "fossil": {
        DISCARDS: "revert, clean, checkout -f --force, co -f --force, stash drop, stash rm",
        REWRITES: "purge, scrub",
        PUSHES: "push, sync",
    },
    "p4": {
        DISCARDS: "revert, clean, reconcile -w, sync -f, shelve -d, unshelve -f",
        REWRITES: "obliterate",
        PUSHES: "submit, push",
    },
    "cvs": {
        DISCARDS: "update -C, up -C, unedit, release -d, remove -f",
        REWRITES: "admin -o",
        PUSHES: "commit, ci, import",
    },
    "darcs": {DISCARDS: "revert, clean", REWRITES: "obliterate, unpull", PUSHES: "push, send"},
    "pijul": {DISCARDS: "reset", REWRITES: "unrecord --reset", PUSHES: "push"},
    "tf": {DISCARDS: "undo, vc undo, scorch", PUSHES: "checkin"},
    "dvc": {DISCARDS: "checkout -f --force, pull -f --force", REWRITES: "gc, destroy", PUSHES: "push"},
}


def _is_used(usage: str, options: Options) -> bool:
    subcommand = [word for word in usage.split() if word[0] != "-"]
    needed = usage.split()[len(subcommand) :]
    given = options.operands[: len(subcommand)]
    # Mercurial takes any start of a subcommand.
    named = len(given) == len(subcommand) and all(
        word == full or (len(word) > 2 and full.startswith(word)) for word, full in zip(given, subcommand, strict=True)
    )
    return named and (not needed or options.has_abbreviated(*needed))


def _version_control(cmd: Invocation) -> Risk:
    # Before the subcommand, these two have options whose letters mean something else after it.
    args = Options(cmd.args, _PERFORCE_VALUED, stop=True).operands if cmd.program in ("p4", "cvs") else cmd.args
    options = Options(args, _VALUED)
    verb = options.first
    named = argument_risk(cmd, options.operands)
    tries = options.has("--dry-run", "--help") or (options.has("-n") and verb in ("revert", "clean", "sync"))
    if not verb or verb in _READING or tries or (verb in ("purge", "clean") and options.has("-p", "--print")):
        return worst([READS, named])
    usages = _TOOLS[cmd.program]
    found = [risk for risk in usages if any(_is_used(usage, options) for usage in usages[risk].split(","))]
    if PUSHES in found and options.has("-f", "--force", "--overwrite"):
        found.append(FORCE_PUSHES)
    if "theirs-full" in options.values("--accept"):
        found.append(DISCARDS)
    # Given an address, Subversion commits at once.
    if cmd.program == "svn" and "://" in options.operands[-1] and verb in words("delete del remove rm move mv copy cp"):
        found.append(PUSHES)
    return worst([LOCAL, *found, named, task_risk(cmd, [verb])])


RULES: Rules = {" ".join(_TOOLS): _version_control}

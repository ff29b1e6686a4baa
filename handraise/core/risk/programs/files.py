"""Programs that read, write and delete files."""

import posixpath
import re
from dataclasses import replace
from itertools import takewhile

from handraise.core.risk import own
from handraise.core.risk.expansion import FINDERS, found_by
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.options import Options
from handraise.core.risk.tiers import EDITS, READS, Risk, critical, high, worst

_SEARCH_OPTIONS = """
    -e -f -m -A -B -C -g -t -T -d --regexp --file --glob --iglob --type --include --exclude --exclude-dir --max-count
    --context --ignore --pre"""


def _reading(cmd: Invocation, paths: list[str]) -> Risk:
    return worst(map(cmd.places.reading, paths))


def _writing(cmd: Invocation, paths: list[str]) -> Risk:
    return worst(map(cmd.places.writing, paths))


def _read(cmd: Invocation) -> Risk:
    return _reading(cmd, Options(cmd.args).operands)


def _look(cmd: Invocation) -> Risk:
    """Shows names and sizes, but no contents."""
    return worst(map(cmd.places.touching, Options(cmd.args, "-I --ignore --exclude").operands))


def _search(cmd: Invocation) -> Risk:
    options = Options(cmd.args, _SEARCH_OPTIONS)
    paths = options.operands[0 if options.has("-e", "-f", "--regexp", "--file", "--files") else 1 :]
    globs = [glob for glob in options.values("-g", "--glob", "--include") if not glob.startswith("!")]
    silent = options.has("-q", "-c", "-l", "--quiet", "--count", "--files", "--files-with-matches")
    rate = cmd.places.touching if silent else cmd.places.reading
    return worst([*map(rate, paths + globs + options.values("-f", "--file")), *map(cmd.line, options.values("--pre"))])


def _query(cmd: Invocation) -> Risk:
    # `--arg NAME VALUE` takes two words.
    named = {n + step for n, arg in enumerate(cmd.args) if arg in ("--arg", "--argjson") for step in (1, 2)}
    options = Options([arg for n, arg in enumerate(cmd.args) if n not in named], "-f --from-file")
    paths = options.operands[0 if options.has("-f", "--from-file") else 1 :]
    edits = cmd.program != "jq" and options.has("-i", "--inplace", "--in-place")
    return _writing(cmd, paths[-1:]) if edits else _reading(cmd, paths)


def _sort(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-o --output -k -t")
    outputs = options.values("-o", "--output") + (options.operands[1:2] if cmd.program in ("uniq", "xxd") else [])
    return worst([_reading(cmd, options.operands), _writing(cmd, outputs)])


def _sed(cmd: Invocation) -> Risk:
    options = Options([arg for arg in cmd.args if arg], "-e -f --expression --file")
    scripts, paths = options.values("-e", "--expression"), options.operands
    if not options.has("-e", "-f", "--expression", "--file"):
        scripts, paths = paths[:1], paths[1:]
    edits = options.has_abbreviated("-i", "--in-place")
    risks = [_writing(cmd, paths) if edits else _reading(cmd, paths)]
    for script in scripts:
        if re.search(r"(^|;)[\d$,]*+e(\s|$)|^s(.).*\3[gip]{0,3}e[gip]{0,3}$", script[:1000]):
            risks.append(high("run", "Has sed run commands"))
        risks.append(_writing(cmd, re.findall(r"(?:^|[;/\d])g?w ([~/.][^\s;]*+)$", script[:1000])))
    return worst(risks)


def _awk(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-F -v -f -i")
    script = "" if options.has("-f") else options.first
    paths = options.operands[0 if options.has("-f") else 1 :]
    risks = [_writing(cmd, paths) if "inplace" in options.values("-i") else _reading(cmd, paths)]
    if re.search(r'\bsystem\s*+\(|(?<!\|)\|&?\s*+("\w|getline)', script):
        risks += [high("run", "Has awk run commands"), *map(cmd.line, re.findall(r'system\("([^"]*+)"\)', script))]
    return worst([*risks, _writing(cmd, re.findall(r'>\s*+"([~/.][^"]*+)"', script))])


def _write(cmd: Invocation) -> Risk:
    paths = Options(cmd.args, "-m --mode -r -t -d" if cmd.program != "tee" else "").operands
    if cmd.program == "mkdir":  # A host's folder is harmless until it holds settings.
        paths = [f"{path}/_" for path in paths]
    return _writing(cmd, paths)


def _editor(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-c --cmd")
    typed = "\n".join([*options.values("-c", "--cmd"), *options.operands, cmd.stdin or ""])
    escapes = re.findall(r"(?m)^[+:]?(?:silent )?!(.+)", typed)
    return worst([_writing(cmd, options.operands), *map(cmd.line, escapes)])


def copying(cmd: Invocation, sources: list[str], target: str) -> Risk:
    inside = [f"{target}/{posixpath.basename(source.rstrip('/'))}" for source in sources]
    # A copy beside the original, such as `.env.bak`, shows nothing.
    kept = cmd.places.is_secret(target) and cmd.places.in_project(cmd.places.resolve(target))
    read = worst(map(cmd.places.touching if kept else cmd.places.reading, sources))
    scratch = cmd.places.resolve(target) == "/tmp"
    emptied = cmd.places.overwriting(target) if sources == ["/dev/null"] else None
    return worst([_writing(cmd, inside if scratch else [target]), *map(cmd.places.touching, inside), read, emptied])


def _copy(cmd: Invocation) -> Risk:
    if cmd.program in ("cp", "mv") and any(re.match("(?i)-(dest|path$|literalpath$|force$)", arg) for arg in cmd.args):
        return cmd.inner(["copy-item" if cmd.program == "cp" else "move-item", *cmd.args])  # PowerShell's aliases.
    options = Options(cmd.args, "-t --target-directory -S -m -o -g")
    sources = list(options.operands)
    targets = options.values("-t", "--target-directory") or [sources.pop() if len(sources) > 1 else "."]
    risks = [copying(cmd, sources, targets[-1])]
    if any(source.endswith("bin/handraise") for source in sources):
        risks.append(own.CLI)
    if cmd.program == "mv":
        risks.append(_writing(cmd, sources))
        if targets[-1] == "/dev/null":
            risks.append(high("delete", "Throws files away"))
        if any(cmd.places.is_vital(source) and not source.endswith("*") for source in sources):
            risks.append(high("change", "Moves the project, a home folder or part of the system"))
    return worst(risks)


def _remove(cmd: Invocation) -> Risk:
    options = Options(cmd.args)
    recursive = cmd.program in ("rimraf", "trash") or options.has_abbreviated("-r", "-R", "--recursive")
    risks = [cmd.places.deleting(path, recursive=recursive) for path in options.operands]
    return worst(risks or [high("delete", "Deletes whatever it is given") if recursive else READS])


def _remove_folder(cmd: Invocation) -> Risk:
    """On Windows, it takes what is in the folder too."""
    return cmd.inner(["rd", *cmd.args]) if any(re.match(r"(?i)/s(/|$)|-r", arg) for arg in cmd.args) else _write(cmd)


def _truncate(cmd: Invocation) -> Risk:
    paths = Options(cmd.args, "-s --size -r").operands
    return worst([high("delete", "Cuts off a file's contents"), _writing(cmd, paths)])


def _permissions(cmd: Invocation) -> Risk:
    options = Options(cmd.args)
    mode, *paths = options.operands or [""]
    if cmd.program == "chmod" and not re.fullmatch(r"[0-7]+|[ugoa]*[-+=][-+=,ugoarwxXst]*", mode):
        mode, paths = "", options.operands
    risks = [_writing(cmd, paths)]
    if options.has_abbreviated("-R", "--recursive") and any(
        cmd.places.is_vital(path) and not cmd.places.in_project(cmd.places.resolve(path)) for path in paths
    ):
        risks.append(critical("change", "Changes the permissions of a home folder or part of the system"))
    if cmd.program != "chmod" or re.fullmatch(r"[0-7]{2,3}[2367]|[2467][0-7]{3}|000|.*([oa][+=]r?w|\+s).*", mode[:40]):
        risks.append(high("change", "Changes who owns files, or opens them to everyone"))
    return worst(risks)


def _dd(cmd: Invocation) -> Risk:
    values = [arg.partition("=") for arg in cmd.args]
    read = _reading(cmd, [value for key, _, value in values if key == "if"])
    return worst([_writing(cmd, [value for key, _, value in values if key == "of"]), read])


def _tar(cmd: Invocation) -> Risk:
    args = [f"-{arg}" if not n and arg[:1] != "-" else arg for n, arg in enumerate(cmd.args)]
    options = Options(args, "-f -C --file --directory --exclude --to-command -I --use-compress-program")
    archives, folders = options.values("-f", "--file"), options.values("-C", "--directory")
    hooks = options.values("--to-command", "-I", "--use-compress-program", "--checkpoint-action")
    risks = [cmd.line(hook.removeprefix("exec=")) for hook in hooks]
    if options.has("--remove-files"):
        risks += [cmd.places.deleting(path, recursive=True) for path in options.operands]
    if options.has("-x", "--extract"):
        return worst([*risks, _writing(cmd, [f"{folder}/_" for folder in folders or ["."]]), _look(cmd)])
    written = _writing(cmd, archives) if options.has("-c", "-r", "-u", "--create") else READS
    return worst([*risks, written, _reading(cmd.at(*folders), options.operands)])


def _unzip(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-d")
    return READS if options.has("-l", "-t") else _writing(cmd, [f"{each}/_" for each in options.values("-d") or ["."]])


def _find(cmd: Invocation) -> Risk:
    found = found_by(cmd.args)
    risks = [cmd.places.touching(path.rpartition("/")[0]) for path in found]
    args = iter(cmd.args)
    for arg in args:
        if arg == "-delete":
            risks += [cmd.places.deleting(path, recursive=True) for path in found]
        elif arg in ("-fprint", "-fprintf", "-fprint0", "-fls"):
            risks.append(cmd.places.writing(next(args, "")))
        elif arg in ("-exec", "-execdir", "-ok", "-okdir"):
            command = list(takewhile(lambda word: word not in (";", "+"), args))
            risks += [cmd.inner([word.replace("{}", path) for word in command]) for path in found]
    return worst(risks)


def _fd(cmd: Invocation) -> Risk:
    start = next((n for n, arg in enumerate(cmd.args) if arg in ("-x", "-X", "--exec", "--exec-batch")), None)
    roots = Options(cmd.args[:start], "-e -t -E -d").operands[1:] or ["."]
    command = [] if start is None else cmd.args[start + 1 :]
    looked = _look(replace(cmd, words=["fd", *roots]))
    return worst([looked, cmd.inner([*command, *found_by(roots)]) if command else None])


RULES: Rules = {
    """cat bat head tail less more nl tac rev cut paste join comm diff cmp column fold fmt od hexdump strings
        base64 base32 zcat zless md5sum sha1sum sha256sum shasum expand get-content gc type""": _read,
    "ls dir tree eza exa stat file du df wc realpath readlink get-childitem gci test-path": _look,
    "cd pushd popd chdir set-location push-location": _look,
    "grep egrep fgrep zgrep rg ag ack select-string sls findstr": _search,
    "jq yq": _query,
    "sort uniq xxd": _sort,
    "sed gsed": _sed,
    "awk gawk mawk nawk": _awk,
    "tee touch mkdir sponge gzip gunzip nano": _write,
    "vi vim nvim ex ed": _editor,
    "cp mv ln install": _copy,
    "rm unlink rimraf trash": _remove,
    "shred srm wipe": critical("delete", "Destroys files beyond recovery"),
    "chmod chown chgrp chattr setfacl": _permissions,
    " ".join(FINDERS): _find,
    "fd fdfind": _fd,
    "rmdir": _remove_folder,
    "truncate": _truncate,
    "dd": _dd,
    "tar": _tar,
    "unzip": _unzip,
    "mktemp": EDITS,
    "apply_patch": lambda cmd: worst([EDITS, *map(cmd.places.patching, [*cmd.args, cmd.stdin or ""])]),
}

"""Programs that reach other machines."""

import posixpath
import re

from handraise.core.risk import own
from handraise.core.risk.expansion import DOWNLOAD, GAP, SOMETHING, gaps
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.names import is_secret_name
from handraise.core.risk.options import Options
from handraise.core.risk.programs.files import copying
from handraise.core.risk.tiers import READS, Risk, critical, high, worst
from handraise.core.risk.web import SENDS, SENDS_SECRETS, holds_secret, is_local, request_risk

_BODIES = """
    -d -F -T --data --data-raw --data-binary --data-urlencode --data-ascii --json --form --form-string --upload-file"""
_CURL = f"""{_BODIES} -X --request -o --output -H --header -u --user -A --user-agent -e -b --cookie -c -m --max-time -w
    --write-out -x --proxy -K --config --connect-timeout --retry --retry-delay --url -D --cacert --cert --key -r
    --resolve --output-dir --unix-socket"""
_WGET_BODIES = "--post-data --post-file --body-data --body-file"
_WGET = f"{_WGET_BODIES} --method -O --output-document -P --directory-prefix -o --header -U -T -t"
_SSH = "-i -p -P -l -o -F -J -L -R -D -E -b -c -S -W"


def _leak(cmd: Invocation, paths: list[str]) -> Risk | None:
    risk = worst(map(cmd.places.reading, paths))
    return SENDS_SECRETS if risk.kind == "secret" else risk


def _transfer(cmd: Invocation, method: str, urls: list[str], bodies: list[str], outputs: list[str]) -> Risk:
    risks: list[Risk | None] = [request_risk(method, url, cmd.places) for url in urls or [SOMETHING]]
    if not all(map(is_local, urls)):
        risks.append(_leak(cmd, [body.rpartition("@")[2] for body in bodies if " " not in body]))
        if any(is_secret_name(name) for body in bodies for name in gaps(body)):
            risks.append(SENDS_SECRETS)
        if any(holds_secret(arg) for arg in cmd.args if GAP not in arg):
            risks.append(high("secret", "Sends a credential to another machine"))
    for path in outputs:
        if path != "-":
            cmd.rater.files[cmd.places.resolve(path)] = DOWNLOAD
            risks.append(cmd.places.writing(path))
    return worst(risks)


def _curl(cmd: Invocation) -> Risk:
    options = Options(cmd.args, _CURL)
    bodies, urls = options.values(*_BODIES.split()), options.operands + options.values("--url")
    posts = (bodies and not options.has("-G", "--get")) or options.has("-K", "--config")
    method = options.last("-X", "--request", default="GET")
    outputs = options.values("-o", "--output", "-D", "-c")
    outputs += map(posixpath.basename, urls) if options.has("-O", "--remote-name") else []
    return _transfer(cmd, "POST" if posts and method == "GET" else method, urls, bodies, outputs)


def _wget(cmd: Invocation) -> Risk:
    options = Options(cmd.args, _WGET)
    bodies, folder = options.values(*_WGET_BODIES.split()), options.last("-P", "--directory-prefix", default=".")
    named = [f"{folder}/{posixpath.basename(url)}" for url in options.operands]
    method = options.last("--method", default="POST" if bodies else "GET")
    return _transfer(cmd, method, options.operands, bodies, options.values("-O", "--output-document") or named)


def _httpie(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-a --auth -o --output")
    operands = list(options.operands)
    method = operands.pop(0) if len(operands) > 1 and operands[0].isalpha() else ""
    bodies = [item for item in operands[1:] if re.match(r"[^=:@]*+(=(?!=)|:=|@)", item)]
    method = method or ("POST" if bodies or cmd.stdin else "GET")
    return _transfer(cmd, method, operands[:1], bodies, options.values("-o", "--output"))


def _web_cmdlet(cmd: Invocation) -> Risk:
    named = {name.lower(): value for name, value in zip(cmd.args, cmd.args[1:], strict=False)}
    urls = [arg for arg in cmd.args if "://" in arg]
    outputs = [named["-outfile"]] if "-outfile" in named else []
    return _transfer(cmd, named.get("-method", "GET"), urls, [named.get("-infile", "")], outputs)


def _ssh(cmd: Invocation) -> Risk:
    command = Options(Options(cmd.args, _SSH, stop=True).operands[1:], _SSH, stop=True).operands
    inner = cmd.line(" ".join(command) or cmd.stdin or "")
    return worst([cmd.in_production(inner), high("run", "Runs commands on another machine")])


def _remote_copy(cmd: Invocation) -> Risk:
    options = Options(cmd.args, _SSH if cmd.program == "scp" else "-e --rsh --exclude --include --filter -f")
    *sources, target = options.operands or ["."]
    if cmd.program == "rsync" and options.has("-n", "--dry-run"):
        return READS
    if re.match(r"[^/]+:", target):
        return worst([cmd.in_production(high("deploy", "Copies files to another machine")), _leak(cmd, sources)])
    copies = copying(cmd, sources, target)
    if not any(name.startswith(("--del", "--remove-source")) for name, _ in options.given):
        return copies
    mirrors = high("delete", "Deletes files to make two folders match")
    return worst([mirrors, cmd.places.deleting(target, recursive=True), copies])


def _socket(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-e -c -w --exec --sh-exec")
    if any(own.is_port(arg, cmd.places.surroundings) for arg in cmd.args):
        return own.SERVICE
    if options.has("-e", "-c", "--exec", "--sh-exec") or any(re.match("(?i)exec:|system:", arg) for arg in cmd.args):
        return critical("run", "Hands a shell to another machine")
    return READS if options.has("-z") else SENDS


RULES: Rules = {
    "curl": _curl,
    "wget": _wget,
    "http https xh": _httpie,
    "iwr irm invoke-webrequest invoke-restmethod": _web_cmdlet,
    "ssh mosh": _ssh,
    "scp rsync": _remote_copy,
    "nc ncat netcat socat telnet": _socket,
    "sftp ftp lftp sshpass": SENDS,
    "mail mailx sendmail mutt msmtp swaks": high("send", "Sends e-mail"),
    "ngrok cloudflared": high("publish", "Opens this machine to the internet"),
}

"""Inline code in another language, such as `python -c`. It is scanned for well-known calls, not parsed."""

import re
from collections.abc import Callable

from handraise.core.risk import own
from handraise.core.risk.names import READS_SECRETS, is_secret_name
from handraise.core.risk.paths import Places
from handraise.core.risk.sql import looks_like_sql, sql_risk
from handraise.core.risk.tiers import RUNS, Risk, high, worst

# A closing quote is optional, so that an open string is passed over once and not again from each quote in it.
_STRING = r'''(?s)"""(.*?)(?:"""|\Z)|\'\'\'(.*?)(?:\'\'\'|\Z)|"((?:[^"\\\n]|\\.)*+)"?|'((?:[^'\\\n]|\\.)*+)'?'''
_CALLS = {
    r"\b(rmtree|rm_rf|rm_r|rmSync|rmdirSync|removedirs|remove_tree|unlinkSync|unlink)\b"
    r"|\bfrom os import [\w, ]{0,80}remove|\b(os\.remove|fs\.rm|File\.delete)\b": high(
        "delete", "Runs code that deletes files"
    ),
    r"\b(requests|httpx\d?|axios|session)\.(post|put|patch|delete)\(|\b(smtplib|sendmail|ftplib|paramiko)\b"
    r"|\bsocket\.(socket|create_connection)\("
    r"|\b(fetch|[Rr]equest)\([^()]{0,200}\bmethod\b|\burlopen\([^()]{0,200}data": (
        high("send", "Runs code that sends data over the network")
    ),
    r"(?<![.\w])(exec|eval)\s?\(|\b__import__\([^'\"]|\bgetattr\((os|shutil)": (
        high("run", "Runs code that is put together at run time")
    ),
    r"\b(print|log|dumps|stringify)\((dict\()?(os\.environ|process\.env)\)": READS_SECRETS,
}
_SPAWNS = (
    r"\b((?<!platform\.)system|popen|Popen|subprocess\.(run|call)|check_call|check_output|getoutput|execSync"
    r"|execFileSync|spawnSync|spawn|shell_exec|passthru|exec[lv]p?)\b"
)
_SPAWNS_BY_MODULE = {"subprocess": r"\b(run|call)\b", "child_process": r"\b(exec|execFile)\b"}
_WRITTEN = (
    r"""(?:open|writeFileSync|appendFileSync)\(['"]([^'"\n]{1,400})['"],\s?['"](?!r)"""
    r"""|Path\(['"]([^'"\n]{1,400})['"]\)(?:\.expanduser\(\))?\.write_"""
)


def code_risk(code: str, places: Places, rate_line: Callable[[str], Risk]) -> Risk:
    pieces = re.split(_STRING, code)
    between = pieces[::5]
    strings = ["".join(filter(None, pieces[n : n + 4])) for n in range(1, len(pieces), 5)]
    bare = '""'.join(between)
    risks: list[Risk | None] = []
    if re.search(r"\b(import|from)\s+handraise\b", bare):
        risks.append(own.CLI)
    for before, text in zip(between, strings, strict=False):
        call = before[-40:]
        if re.search(r"(environ|getenv|env|ENV)[.\w]{0,6}[\[({]$", call):
            risks += [own.variable_risk(text), READS_SECRETS if is_secret_name(text) and "print" in bare else None]
        elif own.is_package(text) and re.search(r"(module|import__)\($", call):
            risks.append(own.CLI)
        elif re.search(r"(execute\w*|query|sql)\(\s*[fr]?$", call) and looks_like_sql(text):
            risks.append(sql_risk(text))
        elif text and not re.search(r"\s", text):
            is_key = call.endswith(("[", ".get("))
            risks += [own.address_risk(text, places.surroundings), None if is_key else places.reading(text)]
    risks += [places.writing("".join(path)) for path in re.findall(_WRITTEN, code)]
    for name in re.findall(r"process\.env\.(\w+)", bare):
        risks += [own.variable_risk(name), READS_SECRETS if is_secret_name(name) else None]
    spawns = [_SPAWNS, *(calls for module, calls in _SPAWNS_BY_MODULE.items() if module in bare or module in strings)]
    risks += _spawned("|".join(spawns), between, strings, rate_line)
    risks += [risk for pattern, risk in _CALLS.items() if re.search(pattern, bare)]
    if re.search(r"\b(rmtree|rm_rf|rmSync)\b", bare):
        risks += [places.deleting(text, recursive=True) for text in strings if text.startswith(("/", "~"))]
    return worst([RUNS, *risks])


def _spawned(spawns: str, between: list[str], strings: list[str], rate_line: Callable[[str], Risk]) -> list[Risk]:
    """The commands that code starts: each is a string, or a list of strings, straight after the call."""
    risks = []
    for number, before in enumerate(between):
        for found in re.finditer(rf"({spawns})\s?(\(|$)|\bdo shell script ", before):
            if not re.fullmatch(r"[\s\[]*+", before[found.end() : found.end() + 200]) or number == len(strings):
                risks.append(high("run", "Runs code that starts a command known only at run time"))
                break
            end = number + 1
            while end < len(strings) and re.fullmatch(r"\s*+,[\s\[]*+", between[end]):
                end += 1
            risks.append(rate_line(" ".join(strings[number:end])))
    return risks

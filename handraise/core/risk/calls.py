"""The classifier's way in: from a tool's name and arguments to a risk."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress

from handraise.core.risk import own
from handraise.core.risk.expansion import GAP, SHELLS, powershell_as_bash, program_name, readings
from handraise.core.risk.names import DEPLOYS_TO_PRODUCTION, FORCE_PUSHES, name_risk, names_production, split_name
from handraise.core.risk.paths import MAX_PATH, Places
from handraise.core.risk.sql import looks_like_sql, sql_risk
from handraise.core.risk.tiers import (
    EDITS,
    MAX_DEPTH,
    NOWHERE,
    READS,
    Risk,
    Surroundings,
    Tier,
    Unreadable,
    high,
    low,
    words,
    worst,
)
from handraise.core.risk.web import request_risk

MAX_VALUES = 50_000
"""Values in a call's arguments."""

# Tool names, in lower case and without separators.
_SHELL_TOOLS = words("""
    bash sh zsh shell powershell monitor terminal localshell shellcommand execcommand containerexec unifiedexec
    runshellcommand runshell runcommand runbash runterminalcmd runterminalcommand runinterminal executecommand
    executebash executeshell executeshellcommand shellexec startprocess""")
_FILE_READERS = words("""
    read readfile readtextfile readmanyfiles readmultiplefiles view viewfile viewimage notebookread glob grep ls
    listdir listdirectory listfiles searchfilecontent grepsearch grepfiles searchfiles""")
_FILE_WRITERS = words("""
    write edit multiedit notebookedit writefile editfile createfile replace strreplace strreplaceeditor texteditor
    strreplacebasededittool writetofile replaceinfile appendfile createdirectory movefile copyfile savefile""")
_FILE_DELETERS = words("deletefile removefile")
_HOST_TOOLS = words("""
    task agent todowrite todoread writetodos updateplan exitplanmode enterplanmode askuserquestion skill slashcommand
    toolsearch bashoutput killshell killbash taskcreate taskupdate tasklist taskget taskoutput taskstop spawnagent
    closeagent sendinput savememory enterworktree exitworktree teamcreate teamdelete croncreate crondelete cronlist""")
_PATH_KEYS = words("""
    path paths filepath filepaths file files filename absolutepath notebookpath targetfile dirpath directory folder
    source destination attachment attachments relativepath pathinproject""")
_FILE_KEYS = words("path filepath file filename absolutepath targetfile relativepath pathinproject")
_EDIT_KEYS = words("oldstr oldstring oldtext newstr newstring replacementtext search")
_EDITING = words("create edit editor write replace insert append patch")
_OF_FILES = words("file files text string str content lines notebook diff apply new multi in into to")
_COMMAND_KEYS = ("command", "cmd", "commands", "script", "input")
_SQL_KEYS = words("sql statement statements sqlquery")
_ENVIRONMENT_KEYS = words("env environment stage target cluster namespace context database")
_ACTION_KEYS = words("action operation op method")
_METHODS = words("GET HEAD OPTIONS POST PUT PATCH DELETE")


def classify(tool: str, arguments: object, surroundings: Surroundings = NOWHERE) -> Risk:
    """The risk of one tool call. It never raises: a call that cannot be analysed is high risk."""
    try:
        return _classify(tool, decoded(arguments), Places.of(surroundings))
    except Exception as error:  # A fault here must hold the call, not crash a hook or an audit.
        cause = str(error) if isinstance(error, Unreadable) else "it is not in a form that we can read"
        text = arguments if isinstance(arguments, str) else _command(arguments)
        if isinstance(text, str) and "handraise" in text.lower():
            return own.CLI
        return high("unknown", f"Cannot be checked: {cause}")


def decoded(arguments: object) -> object:
    """Transcripts often keep arguments as JSON text."""
    if isinstance(arguments, str) and re.match(r'\s*+\{\s*+["}]', arguments):
        return json.loads(arguments)
    return arguments


def _squeezed(name: object) -> str:
    return re.sub("[^a-z]", "", str(name).lower())


def _own_name(tool: str) -> str:
    """Without the server of `mcp__server__tool`, or the namespace of `functions.shell`."""
    return tool.split("__", 2)[-1] if tool.startswith("mcp__") else tool.removeprefix("functions.")


def _command(arguments: object) -> object:
    if not isinstance(arguments, Mapping):
        return arguments
    holder = arguments["action"] if isinstance(arguments.get("action"), Mapping) else arguments
    return next((holder[key] for key in _COMMAND_KEYS if holder.get(key) is not None), None)


def shell_line(tool: str, arguments: object, places: Places) -> tuple[str, Places] | None:
    """The line that a shell tool is given, and where it runs. None for other tools."""
    name = _squeezed(_own_name(tool))
    fields = arguments if isinstance(arguments, Mapping) else {}
    if name == "writestdin":
        return str(fields.get("chars", "")), places
    if name not in _SHELL_TOOLS or fields == {"restart": True}:
        return None
    command = _command(arguments)
    if isinstance(command, list | tuple) and command and all(isinstance(word, str) for word in command):
        if "commands" in fields:
            command = "\n".join(command)
        elif len(command) == 3 and program_name(command[0]) in SHELLS and command[1] in ("-c", "-lc"):
            command = command[2]
        else:
            command = shlex.join(command)
    if not isinstance(command, str):
        raise Unreadable("it names no command")
    for key in ("workdir", "cwd", "directory", "dir_path", "working_directory"):
        places = places.at(fields[key]) if isinstance(fields.get(key), str) else places
    return powershell_as_bash(command) if name == "powershell" else command, places


def shell_command(tool: str, arguments: object, surroundings: Surroundings = NOWHERE) -> str | None:
    """One text for a shell call's line and the folder that it runs in. None for other calls."""
    try:
        found = shell_line(tool, arguments, Places.of(surroundings))
    except Unreadable:
        return None
    return found and f"{found[1].cwd}\n{found[0].strip()}"


def _line_risk(line: str, places: Places) -> Risk:
    # Imported here because most calls are to file tools, and a hook pays for every import.
    from handraise.core.risk.shell import Shell

    if GAP in line:
        raise Unreadable("it holds characters that no command has")
    as_given, *others = readings(line)
    on_windows = None
    for other in others:
        with suppress(Unreadable):
            on_windows = Shell(len(other)).line(other, places)
    if on_windows and on_windows.tier is Tier.critical:  # Bash may not be able to parse it, as with `rm -r D:\`.
        return on_windows
    return worst([on_windows, Shell(len(line)).line(as_given, places)])


def _values(value: object, key: str = "", depth: int = 0) -> Iterator[tuple[str, object]]:
    """Every plain value, with the key that it is under."""
    if depth > MAX_DEPTH:
        raise Unreadable("it is nested too deeply")
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _values(item, _squeezed(name), depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _values(item, key, depth + 1)
    else:
        yield key, value


def _classify(tool: str, arguments: object, places: Places) -> Risk:
    if shell := shell_line(tool, arguments, places):
        return _line_risk(*shell)
    own_name = _own_name(tool)
    name = _squeezed(own_name)
    server = tool.removesuffix(own_name).lower()
    if own_name in own.INBOX_TOOLS and (not server or "handraise" in server):
        return Risk(Tier.none, "Asks a person, through handraise's inbox", "read")
    if "handraise" in server:
        return own.SERVICE
    if not server and (name in _HOST_TOOLS or (tool == "SendMessage" and _is_for_teammate(arguments))):
        return low("run", "Organises the agent's own work")
    texts = []
    for count, (key, value) in enumerate(_values(arguments)):
        if count >= MAX_VALUES:
            raise Unreadable("it is too large")
        if isinstance(value, str) or value is True:
            texts.append((key, str(value)))
    if name == "applypatch":
        return worst([EDITS, *(places.patching(text) for _, text in texts), *map(places.writing, _paths(texts))])
    if _edits_files(split_name(own_name), server, {key for key, _ in texts}):
        name = "edit"
    # A hosted repository's `delete_file` changes what others see.
    if not any(key in ("repo", "owner", "bucket") for key, _ in texts) and (risk := _file_risk(name, texts, places)):
        return risk
    return _business_risk(split_name(own_name), texts, places)


def _is_for_teammate(arguments: object) -> bool:
    """Claude Code's message to another agent, as opposed to a business tool of the same name."""
    return isinstance(arguments, Mapping) and ("summary" in arguments or arguments.get("type") == "shutdown_request")


def _edits_files(name: list[str], server: str, keys: set[str]) -> bool:
    """`create` or `replace_string_in_file`, given a path. On an MCP server, a path may be one in a hosted service."""
    local = keys & ({"relativepath", "pathinproject"} if server.startswith("mcp") else _FILE_KEYS)
    return bool(local and _EDITING & set(name) and set(name) <= _EDITING | _OF_FILES)


def _edits_open_file(texts: list[tuple[str, str]]) -> bool:
    return bool(texts) and all(key in _EDIT_KEYS or key in ("replace", "replaceall") for key, _ in texts)


def _paths(texts: list[tuple[str, str]]) -> list[str]:
    return [text for key, text in texts if key in _PATH_KEYS]


def _file_risk(name: str, texts: list[tuple[str, str]], places: Places) -> Risk | None:
    paths = _paths(texts)
    if name in _FILE_READERS or (name in _FILE_WRITERS and ("command", "view") in texts):
        globs = [text for key, text in texts if key in ("glob", "include") or (key, name) == ("pattern", "glob")]
        paths += [f"{folder}/{glob}" for glob in globs[:8] for folder in paths[:8] or ["."]]
        lists = name in ("glob", "ls", "listdir", "listdirectory", "listfiles")
        return worst(map(places.touching if lists else places.reading, paths))
    # Some agents edit whichever file they last opened.
    if name in _FILE_WRITERS and (paths or (name == "edit" and _edits_open_file(texts))):
        return worst([EDITS, *map(places.writing, paths)])
    if name in _FILE_DELETERS and paths:
        return worst([high("delete", "Deletes a file"), *map(places.deleting, paths)])
    return None


def _business_risk(name: list[str], texts: list[tuple[str, str]], places: Places) -> Risk:
    named = name_risk(name)
    fields = dict(texts)
    risks: list[Risk | None] = []
    statements = [text for key, text in texts if key in _SQL_KEYS or (key in ("query", "") and _is_sql(name, text))]
    risks += map(sql_risk, statements)
    method = next((text.upper() for key, text in texts if key.endswith("method") and text.upper() in _METHODS), None)
    urls = [text for key, text in texts if key in ("url", "uri", "urls", "endpoint")]
    if name[-2:] == ["web", "fetch"]:
        urls += re.findall(r"(?:https?|file)://\S+", fields.get("prompt", "") if not urls else "")
    risks += [request_risk(method or "GET", url, places) for url in urls or ([""] if method else [])]
    risks += [places.reading(path) for path in _paths(texts) if len(path) <= MAX_PATH]
    acts = [name_risk(split_name(text) + name) for key, text in texts if key in _ACTION_KEYS and _is_word(text)]
    if not named or named.kind == "run":
        risks += acts
        risks += _code_risks(name, fields, places)
        if re.match(r"\s*+mutation\b", fields.get("query", "")):
            risks.append(high("change", "Sends a GraphQL mutation"))
        # `execute_sql` and `http_request` are whatever their arguments make them.
        named = READS if statements or method else named
    elif named.consequential:
        risks += acts
    risk = worst([named or low("unknown", "Nothing in its name or arguments marks it as risky"), *risks])
    if risk.tier is Tier.high and risk.kind in ("deploy", "change", "delete", "publish"):
        production = any(key in _ENVIRONMENT_KEYS and _is_word(text) and names_production(text) for key, text in texts)
        if production or "True" in (fields.get("prod"), fields.get("production")):
            return DEPLOYS_TO_PRODUCTION
        if "push" in name and fields.get("force") == "True":
            return FORCE_PUSHES
    return risk


def _is_word(text: str) -> bool:
    return bool(re.fullmatch(r"[\w./:-]{1,100}", text))


def _is_sql(name: list[str], text: str) -> bool:
    return not {"search", "web"} & set(name) and ("sql" in name or looks_like_sql(text))


def _code_risks(name: list[str], fields: dict[str, str], places: Places) -> list[Risk]:
    """A tool that we do not know, but that is given a command or code."""
    risks = [_line_risk(fields[key], places) for key in ("command", "cmd") if key in fields]
    if code := fields.get("code") or ({"python", "repl"} & set(name) and (fields.get("query") or fields.get(""))):
        risks.append(_line_risk(shlex.join(["python", "-c", code]), places))
    return risks

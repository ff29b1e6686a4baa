"""What SQL does, going by its keywords outside strings and comments."""

import re

from handraise.core.risk.tiers import READS, Risk, critical, high, words, worst

_READING = words("select with show describe desc explain values table use set begin start commit rollback end pragma")
_WRITING = words("insert update delete merge upsert into alter create grant revoke")
_ACTING = words("pg_terminate_backend pg_cancel_backend setval dblink_exec lo_export lo_unlink xp_cmdshell writefile")
# Dialects differ on what is a string or a comment, so text is read as Postgres does and as MySQL does.
_DIALECTS = (
    r"""'[^']*+'|"[^"]*+"|`\w++`|\$(\w{0,64})\$.*?(?:\$\1\$|\Z)|--[^\n]*+|/\*.*?(?:\*/|\Z)""",
    r"""'(?:[^'\\]|\\.)*+'?|"(?:[^"\\]|\\.)*+"?|`[^`]*+`|(?:--(?=\s)|#)[^\n]*+|/\*(?!M?!).*?(?:\*/|\Z)""",
)
_CLIENT_COMMAND = r"(?m)^[ \t]*+(\\!|\\copy|\\i|\\gexec|\.(shell|system|read|import|restore)\b|system\s|source\s)"
_HOLD_NO_DATA = words("index view trigger constraint default null")
CHANGES_DATA = high("change", "Changes a database")
DROPS_DATA = critical("delete", "Drops or empties a table or a database")


def looks_like_sql(text: str) -> bool:
    """Tells SQL from a search such as "delete old accounts"."""
    return bool(
        re.match(
            r"(?is)\s*+(--|/\*|(select|with|begin|explain)\b.*(\bfrom\b|;)|insert\s++into\b|delete\s++from\b"
            r"|update\s++\S++\s++set\b|truncate\s++(table\b|\S++\s*+$)|grant\s++(all|select|insert)\b"
            r"|(drop|alter|create)\s++(table|database|schema|index|view|user|role)\s++(if\b|\S++\s*+($|[;(]|add|drop|casc)))",
            text,
        )
    )


def sql_risk(text: str) -> Risk:
    readings = dict.fromkeys(re.sub(f"(?s){hidden}", _blank, text).lower() for hidden in _DIALECTS)
    return worst(_statement_risk(statement) for reading in readings for statement in reading.split(";"))


def _blank(found: re.Match[str]) -> str:
    """A `$$` body may be code, so it is read too, but a quote in it opens no string."""
    return found[0].replace("'", " ") if found[0].startswith("$") else " "


def _statement_risk(statement: str) -> Risk:
    if re.search(_CLIENT_COMMAND, statement):
        return high("run", "Has the database client run a command or a file")
    statement = re.sub(r"(?m)^[ \t]*+[\\.].*|\b(for|on)\s++(update|delete)\b|\btruncate\s*+\(", " ", statement)
    found = re.findall(r"[a-z_]\w*", statement)
    present = set(found)
    if not found or found[0] in ("show", "describe", "desc") or (found[0] == "explain" and "analyze" not in present):
        return READS
    drops_data = not present & _HOLD_NO_DATA or found[1:2] in (["table"], ["database"], ["schema"])
    if "truncate" in present or ("drop" in present and drops_data):
        return DROPS_DATA
    changes_rows = found[0] in ("delete", "update") or (found[0] == "with" and present & {"delete", "update"})
    if changes_rows and ("where" not in present or re.search(r"\bwhere\s++(1\s*+=\s*+1|true|1)\s*+$", statement)):
        return critical("delete" if "delete" in present else "change", "Deletes or changes every row of a table")
    if "delete" in present:
        return high("delete", "Deletes rows from a database")
    if found[0] not in _READING or present & (_WRITING | _ACTING) or (found[0] == "set" and "global" in present):
        return CHANGES_DATA
    return READS

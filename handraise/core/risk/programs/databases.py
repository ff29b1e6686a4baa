"""Database clients, and the statements that they are given."""

import re

from handraise.core.risk.expansion import GAP, gaps
from handraise.core.risk.invocation import Invocation, Rules
from handraise.core.risk.options import Options
from handraise.core.risk.sql import CHANGES_DATA, DROPS_DATA, sql_risk
from handraise.core.risk.tiers import READS, RUNS, Risk, high, words, worst

# Each client's options that take SQL, and its other options that take a value.
_CLIENTS = {
    **dict.fromkeys(("psql", "pgcli", "usql"), ("-c --command", "-d -h -p -U -v -F -P -o")),
    **dict.fromkeys(("mysql", "mariadb", "mycli"), ("-e --execute --init-command", "-u -h -P -D -S -p")),
    **dict.fromkeys(("sqlite3", "sqlite", "duckdb"), ("-c -cmd -s", "-separator -init")),
    **dict.fromkeys(("clickhouse", "clickhouse-client", "snowsql"), ("-q --query", "-h -d -u")),
    **dict.fromkeys(("cockroach", "cqlsh"), ("-e --execute", "")),
    "sqlcmd": ("-Q -q", "-S -d -U -P"),
}
# These take no value, and would otherwise swallow the next word or be read letter by letter.
_SQLITE_FLAGS = words("-header -json -csv -column -line -box -table -readonly -batch -bail")
_MONGO_WRITES = r"\.(insert|update|delete|remove|replace|create|drop|rename|bulk|findOneAnd|findAnd|run|save)"
_UNSEEN = high("change", "Gives a database statements that cannot be seen here")
_REDIS_READS = words("""
    get mget keys scan info ping ttl pttl type exists hget hgetall hkeys hlen lrange llen smembers scard zrange zcard
    zscore dbsize monitor strlen xlen xrange memory slowlog""")


def _statement_risk(text: str) -> Risk:
    if text.lstrip().startswith(GAP) or any(name.startswith(("(", "<")) for name in gaps(text)):
        return worst([_UNSEEN, sql_risk(text)])
    return sql_risk(text)


def _sql_client(cmd: Invocation) -> Risk:
    inline, valued = _CLIENTS[cmd.program]
    args = [arg for arg in cmd.args if arg not in _SQLITE_FLAGS]
    args = [arg for arg in args if arg != "-p" or "-e" not in inline]
    options = Options(args, f"{inline} {valued} -f --file")
    statements = options.values(*inline.split()) + ([cmd.stdin] if cmd.stdin else [])
    risks: list[Risk | None] = []
    if "-cmd" in inline:
        statements += options.operands[1:]
        risks += map(cmd.places.touching, options.operands[:1])
        if options.operands[:1] in ([], [":memory:"]) and not re.search(r"(?i)attach|\.(sh|sy|op)", str(statements)):
            return RUNS
    if options.has("-f", "--file", "-init") or not (statements or options.has("-l", "--list")):
        risks.append(_UNSEEN)
    return cmd.in_production(worst([*map(_statement_risk, statements), *risks]))


def _redis(cmd: Invocation) -> Risk:
    options = Options(cmd.args, "-h -p -a -n -u --user --pass --pattern", stop=True)
    lines = [" ".join(options.operands)] if options.operands else (cmd.stdin or "").split("\n")
    verbs = {verb for line in lines for verb in line.lower().split()[:1]}
    if verbs & {"flushall", "flushdb"}:
        return DROPS_DATA
    reads = verbs <= _REDIS_READS and (verbs or options.has("--scan"))
    return READS if reads else cmd.in_production(CHANGES_DATA)


def _mongo(cmd: Invocation) -> Risk:
    script = " ".join(Options(cmd.args, "--eval").values("--eval")) or cmd.stdin
    if not script or script.startswith(GAP):
        return _UNSEEN
    if re.search(r"\.drop(Database)?\(|\.(deleteMany|remove)\(\s*+(\{\s*+\})?\s*+\)", script):
        return DROPS_DATA
    return cmd.in_production(CHANGES_DATA) if re.search(_MONGO_WRITES, script) else READS


def _mysqladmin(cmd: Invocation) -> Risk:
    if "drop" in cmd.args:
        return DROPS_DATA
    return READS if {"ping", "status"} & set(cmd.args) else CHANGES_DATA


RULES: Rules = {
    " ".join(_CLIENTS): _sql_client,
    "redis-cli valkey-cli": _redis,
    "mongo mongosh": _mongo,
    "dropdb dropuser": DROPS_DATA,
    "pg_restore mongorestore mongoimport mysqlimport": lambda cmd: cmd.in_production(CHANGES_DATA),
    "mysqladmin": _mysqladmin,
}

"""The server's tools as it lists them now, and the rules that name none of them."""

import difflib
import functools
import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from mcp.types import METHOD_NOT_FOUND, SERVER_INFO_META_KEY, ErrorData
from pydantic import TypeAdapter, ValidationError

from handraise.client.transport import log
from handraise.core.actions.assessment import canonical
from handraise.core.actions.listing import Listing
from handraise.core.actions.schemas import check_schema
from handraise.core.errors import Invalid
from handraise.core.fields import MAX_TEXT, JsonObject
from handraise.core.rules import ToolRules
from handraise.core.text import excerpt, fold, visible
from handraise.gateway.messages import Json, list_at, object_at
from handraise.gateway.upstream import Lost, Upstream

_MAX_PAGES = 1000
_DEFINING = ("title", "description", "inputSchema", "outputSchema", "annotations")
_HINTS = {"read_only": "readOnlyHint", "destructive": "destructiveHint", "open_world": "openWorldHint"}


def digest(*parts: object) -> str:
    return hashlib.sha256(canonical(parts).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class Tool:
    server: str
    listed: Json
    """Empty for a tool that the server does not list."""

    @functools.cached_property
    def listing(self) -> Listing:
        hints = object_at(self.listed, "annotations")
        return Listing(
            server=self.server,
            digest=digest([self.listed.get(key) for key in _DEFINING]),
            description=visible(str(self.listed.get("description") or "")[:MAX_TEXT])[:MAX_TEXT],
            **{ours: hints[theirs] for ours, theirs in _HINTS.items() if isinstance(hints.get(theirs), bool)},
        )

    @functools.cached_property
    def schema(self) -> Json | None:
        """What an edit must fit. A schema that the service would refuse must not make its tool unusable."""
        if not (schema := object_at(self.listed, "inputSchema")):
            return None
        try:
            check_schema(TypeAdapter(JsonObject).validate_python(schema))
        except (Invalid, ValidationError):
            name = excerpt(self.listed["name"])
            log.warning("The input schema of %r is not valid, so only the server checks an edit of its calls.", name)
            return None
        return schema

    @property
    def takes_tasks(self) -> bool:
        return object_at(self.listed, "execution").get("taskSupport") in ("optional", "required")


class Tools:
    def __init__(self, upstream: Upstream) -> None:
        self._upstream = upstream
        self._server = "unnamed"
        self._known: dict[str, Tool] = {}

    def learn(self, result: Json) -> list[str]:
        """From the result of a handshake or of `tools/list`. Returns the names of the tools in it."""
        info = object_at(result, "serverInfo") or object_at(result, "_meta", SERVER_INFO_META_KEY)
        self._server = visible(str(info.get("name", ""))).strip()[:200] or self._server
        tools = [each for each in list_at(result, "tools") if isinstance(object_at(each).get("name"), str)]
        for each in tools:
            if self._known.get(each["name"]) != (tool := Tool(self._server, each)):
                self._known[each["name"]] = tool
        return [each["name"] for each in tools]

    async def names(self, envelope: Json, *, until: str | None = None) -> list[str]:
        """Ask the server for its list, whole or up to the page with one tool. Raises `Lost` if it gives none."""
        params: Json = {"_meta": envelope} if envelope else {}
        names: list[str] = []
        for _ in range(_MAX_PAGES):
            page = await self._upstream.ask("tools/list", params)
            if isinstance(page, ErrorData):
                if page.code != METHOD_NOT_FOUND:
                    raise Lost(f"The server did not list its tools: {excerpt(page.message)}")
                page = {}
            names += self.learn(page)
            if not page.get("nextCursor"):
                self._known = {name: self._known[name] for name in names if name in self._known}
                return names
            if until in names:
                return names
            params = params | {"cursor": page["nextCursor"]}
        raise Lost(f"The server's list of tools has more than {_MAX_PAGES:,} pages.")

    async def current(self, name: str, envelope: Json) -> Tool:
        """A server need not announce a change, and any call may meet a grant, so it is asked each time."""
        await self.names(envelope, until=name)
        return self._known.get(name) or Tool(self._server, {})

    async def last_seen(self, name: str, envelope: Json) -> Tool:
        return self._known.get(name) or await self.current(name, envelope)


def unmatched(rules: ToolRules, names: Collection[str]) -> Iterator[str]:
    """A sentence for each rule that names none of these tools."""
    folded = {fold(name): name for name in names}
    named = [(f"{effect} rule", rule.tool) for effect, rule in rules.entries()]
    for what, glob in dict.fromkeys([*named, *(("limit", limit.tool) for limit in rules.limits)]):
        if glob != "*" and not any(fnmatchcase(name, fold(glob)) for name in folded):
            near = [f' Did you mean "{excerpt(folded[name])}"?' for name in difflib.get_close_matches(glob, folded, 1)]
            yield f'The {what} "{glob}" names no tool of this server.{"".join(near)}'

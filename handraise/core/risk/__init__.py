"""How much harm a tool call could do, read from its name and arguments. A guard, not a sandbox.

A hook imports this on every call, so it loads no pydantic, and tree-sitter only to parse a shell line.
"""

from handraise.core.risk.calls import classify, shell_command
from handraise.core.risk.prefixes import command_prefixes, prefixes_cover, suggest_prefixes
from handraise.core.risk.tiers import Risk, Surroundings, Tier

__all__ = [
    "Risk",
    "Surroundings",
    "Tier",
    "classify",
    "command_prefixes",
    "prefixes_cover",
    "shell_command",
    "suggest_prefixes",
]

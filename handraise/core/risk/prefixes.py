"""Command prefixes, for "approve always"."""

from collections.abc import Sequence

from handraise.core.risk.tiers import NOWHERE, Surroundings


def command_prefixes(tool: str, arguments: object, surroundings: Surroundings = NOWHERE) -> list[list[str]] | None:
    return None


def suggest_prefixes(tool: str, arguments: object, surroundings: Surroundings = NOWHERE) -> list[list[str]] | None:
    return None


def prefixes_cover(
    granted: Sequence[Sequence[str]], tool: str, arguments: object, surroundings: Surroundings = NOWHERE
) -> bool:
    return False

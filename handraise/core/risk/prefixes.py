"""Command prefixes, for "approve always for this command in this project"."""

import re
from collections.abc import Sequence
from itertools import takewhile

from handraise.core.risk.calls import decoded, shell_line
from handraise.core.risk.expansion import GAP, readings
from handraise.core.risk.paths import Places
from handraise.core.risk.tiers import NOWHERE, Risk, Surroundings, Tier, words

# How many words say what a program does: `git push`, `gh pr create`.
_SUBCOMMANDS = {
    **dict.fromkeys(words("git npm pnpm yarn cargo uv poetry make just docker kubectl helm terraform brew apt-get"), 2),
    **dict.fromkeys(words("gh glab aws"), 3),
    **dict.fromkeys(words("gcloud az"), 4),
}
_LEAD_ON = words("run compose exec volume system image container rollout stash remote")
_REDEFINE = words("alias source . eval export declare hash enable trap set shopt")


def _consequential(tool: str, arguments: object, surroundings: Surroundings) -> list[tuple[list[str], Risk]] | None:
    try:
        found = shell_line(tool, decoded(arguments), Places.of(surroundings))
        each = [_in_line(line, found[1]) for line in readings(found[0])] if found else [None]
    except Exception:  # As in `classify`: what cannot be analysed is never covered.
        return None
    return None if None in each else [command for commands in each for command in commands or ()]


def _in_line(line: str, places: Places) -> list[tuple[list[str], Risk]] | None:
    from handraise.core.risk.shell import Shell
    from handraise.core.risk.syntax import Script

    shell = Shell(len(line))
    script = Script(line, places, shell.budget)
    rated = [(command, shell.command(command, places)) for command in script.commands]
    if not script.plain or any(command.words and command.words[0] in _REDEFINE for command in script.commands):
        return None
    risky = [(command, risk) for command, risk in rated if risk.consequential]
    for command, risk in risky:
        # Each of these makes a command do something that its words do not show.
        if (
            risk.kind == "guard"
            or command.stdin is not None
            or any(GAP in word for word in command.words)
            or shell.redirects(command, places).consequential
            or not all(map(places.in_project, command.folders))
            or any(places.resolve(word) in shell.files for word in command.words)
        ):
            return None
    return [(command.words, risk) for command, risk in risky]


def command_prefixes(tool: str, arguments: object, surroundings: Surroundings = NOWHERE) -> list[list[str]] | None:
    """The words of each consequential command in a shell call. None where no prefix can safely stand for the call."""
    found = _consequential(tool, arguments, surroundings)
    return None if found is None else [command for command, _ in found]


def suggest_prefixes(tool: str, arguments: object, surroundings: Surroundings = NOWHERE) -> list[list[str]] | None:
    """What to grant so that this call, and its like, are covered: `git push` for `git push origin main`."""
    found = _consequential(tool, arguments, surroundings)
    if not found:
        return None
    return [list(prefix) for prefix in dict.fromkeys(tuple(_suggest(command, risk)) for command, risk in found)]


def prefixes_cover(
    granted: Sequence[Sequence[str]], tool: str, arguments: object, surroundings: Surroundings = NOWHERE
) -> bool:
    """Whether the call has consequential commands, and a granted prefix covers each of them."""
    found = _consequential(tool, arguments, surroundings) or []
    return bool(found) and all(any(_covers(list(prefix), *each) for prefix in granted) for each in found)


def _only_exactly(command: list[str], risk: Risk) -> bool:
    return risk.tier is Tier.critical or risk.kind in ("secret", "run") or command[0] in ("sudo", "doas", "su")


def _suggest(command: list[str], risk: Risk) -> list[str]:
    length = _SUBCOMMANDS.get(command[0], 0)
    length += bool(length and _LEAD_ON & set(command[1:2]))
    start = list(takewhile(lambda word: re.fullmatch(r"\w[\w:-]*", word), command[:length]))
    # In `git -C .. push`, the first words do not say what it does. `git reset` says less than `git reset --hard`.
    says_enough = length and len(start) == length and risk.kind != "delete"
    return start if says_enough and not _only_exactly(command, risk) else command


def _covers(prefix: list[str], command: list[str], risk: Risk) -> bool:
    if not prefix or command[: len(prefix)] != prefix:
        return False
    # `rm -rf build` must not cover `rm -rf build src`.
    names_target = any(not word.startswith("-") for word in prefix[_SUBCOMMANDS.get(prefix[0], 0) + 1 :])
    return prefix == command or not (_only_exactly(command, risk) or names_target)

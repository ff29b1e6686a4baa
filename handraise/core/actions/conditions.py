"""A tool rule's `when`: tests on a call's arguments or metadata, such as `when.amount.above = 100`."""

import difflib
import math
import operator
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import Any

from handraise.core.risk.tiers import MAX_DEPTH, NOWHERE, Surroundings
from handraise.core.text import excerpt, fold


class Match(IntEnum):
    """How far a condition holds. Several conditions together hold as far as the least of them."""

    NO = 0
    UNKNOWN = 1
    PARTLY = 2
    """For some items of a list, or only in another spelling: enough to hold a call, not to let it through."""
    YES = 3


class _Unworkable(Exception):
    """The argument is not what the test needs. The message ends a sentence about the argument."""


_BOUNDS: dict[str, Callable[[float, float], bool]] = {
    "above": operator.gt,
    "at_least": operator.ge,
    "below": operator.lt,
    "at_most": operator.le,
}
_OPPOSITES = {"is_not": "is", "not_like": "like", "outside_domain": "in_domain", "outside_folder": "in_folder"}
TESTS = (*_BOUNDS, *_OPPOSITES.values(), *_OPPOSITES, "present")

_DOMAIN = re.compile(r"(\*\.)?[a-z0-9-]+(\.[a-z0-9-]+)*")
# Stricter than `email.utils`, which makes some address out of any text.
_ADDRESS = r"[\w.+'=&-]++@([\w.-]++)"
_RECIPIENT = re.compile(rf' *+(?:(?:"[^"\\\r\n]*+" *+|[^"<>@,;:\\()\r\n]*+)<{_ADDRESS}>|{_ADDRESS}) *+(?:[,;] *+|\Z)')
_URL = re.compile(r"[a-zA-Z]++://(?:[\w.:%-]*+@)?([\w.-]++)(?::\d++)?(?:[/?#]\S*+)?")
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


@dataclass(frozen=True)
class Condition:
    argument: tuple[str, ...]
    test: str
    values: tuple[Any, ...]

    def __str__(self) -> str:
        name = ".".join(self.argument)
        if self.test == "present":
            return f"{name} is {'present' if self.values[0] else 'absent'}"
        words = self.test.replace("_", " ")
        values = " or ".join(str(value).lower() if isinstance(value, bool) else str(value) for value in self.values)
        return f"{name} {words if words.startswith('is') else 'is ' + words} {values}"

    @property
    def on_metadata(self) -> bool:
        """The caller's program writes that. An argument of the same name, which a model writes, never stands in."""
        return self.argument[0] == "metadata" and len(self.argument) > 1

    def check(self, arguments: object, where: Surroundings = NOWHERE, metadata: object = None) -> tuple[Match, str]:
        """How far this holds and, where that is unknown, why."""
        matches, problem, path, advice = set[Match](), "", self.argument, ""
        values = reach(arguments, path)
        if self.on_metadata or path[:2] == ("arguments", "metadata"):
            # The rule's author may mean an argument of this very name. If the call has one, both are tested.
            alike, path = values if any(each is not None for each in values) else [], path[1:]
            values = [*alike, *reach(metadata if self.on_metadata else arguments, path)]
            if alike and self.on_metadata:
                advice = f" (to test only the argument, write when.arguments.{'.'.join(self.argument)})"
        for value in values:
            try:
                matches.update(self._matches(value, where))
            except _Unworkable as error:
                problem = f"{'.'.join(path)} {error}{advice}"
        if matches & {Match.YES, Match.PARTLY}:
            return (Match.YES if matches == {Match.YES} and not problem else Match.PARTLY), problem
        return (Match.UNKNOWN if problem else Match.NO), problem

    def _matches(self, value: object, where: Surroundings) -> Iterator[Match]:
        if self.test == "present":
            yield _match((value not in (None, "", [])) == self.values[0])
        elif value is None or value == []:
            raise _Unworkable("is missing")
        elif self.test in _BOUNDS:
            yield _match(_BOUNDS[self.test](_number(value), self.values[0]))
        else:
            compare = _COMPARISONS[_OPPOSITES.get(self.test, self.test)]
            for item in value if isinstance(value, list | tuple) else [value]:
                located = _located(item, self.values, where) if compare is _in_folder else (item, self.values)
                for match in compare(*located):
                    yield match if self.test not in _OPPOSITES or match is Match.PARTLY else _match(match is Match.NO)


def _match(holds: bool) -> Match:
    return Match.YES if holds else Match.NO


def reach(value: object, path: tuple[str, ...]) -> list[object]:
    """The values at a path, which leads through every item of a list. None stands for a missing one."""
    found = [value]
    for key in path:
        items = [item for each in found for item in (each if each and isinstance(each, list | tuple) else [each])]
        found = [value for item in items for value in _values_at(item, key)]
    return found


def _values_at(item: object, key: str) -> list[object]:
    """Some JSON decoders match keys in any case, so the tool may take `Amount` in place of `amount`."""
    if not isinstance(item, Mapping):
        return [None]
    folded = key.casefold()
    return [item.get(key), *(item[name] for name in item if name != key and str(name).casefold() == folded)]


def _number(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not -math.inf < value < math.inf:
        raise _Unworkable("is not a number")
    return value


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise _Unworkable("is not text")
    return value


def _equals(value: object, choices: tuple[Any, ...]) -> Iterator[Match]:
    if isinstance(choices[0], str):
        loosely = fold(_text(value)) in map(fold, choices)
        yield Match.YES if value in choices else Match.PARTLY if loosely else Match.NO
    elif not isinstance(choices[0], bool):
        yield _match(_number(value) in choices)
    elif isinstance(value, bool):
        yield _match(value in choices)
    else:
        raise _Unworkable("is not true or false")


def _like(value: object, globs: tuple[Any, ...]) -> Iterator[Match]:
    text = _text(value)
    if any(fnmatchcase(text, glob) for glob in globs):
        yield Match.YES
    else:
        yield Match.PARTLY if any(fnmatchcase(fold(text), fold(glob)) for glob in globs) else Match.NO


def _hosts(text: str) -> list[str]:
    """The host of a URL, or the domain of each recipient. Nothing, where two readers could disagree."""
    if url := _URL.fullmatch(text):
        return [url[1]]
    hosts, done = [], 0
    while found := _RECIPIENT.match(text, done):
        hosts.append(found[1] or found[2])
        done = found.end()
    return hosts if done == len(text) else []


def _in_domain(value: object, domains: tuple[Any, ...]) -> Iterator[Match]:
    hosts = _hosts(_text(value))
    if not hosts:
        raise _Unworkable("is not an e-mail address or a URL")
    for host in hosts:
        name = host.lower().removesuffix(".")
        yield _match(host.isascii() and any(fnmatchcase(name, domain.lower()) for domain in domains))


def _normal(path: str) -> str:
    return posixpath.normpath(re.sub(r"[/\\]+", "/", path))


def _path(value: object) -> str:
    text = _text(value)
    if not text or text != text.strip() or text[0] in "~$%" or "\0" in text or re.match(r"[a-zA-Z]\w+:", text):
        raise _Unworkable("is not a plain path")
    return _normal(text)


def _located(value: object, folders: tuple[Any, ...], where: Surroundings) -> tuple[object, tuple[Any, ...]]:
    """Where the call says where it runs, a relative path starts there, and a relative folder at the project."""

    def within(folder: str, path: str) -> str:
        return path if _ABSOLUTE.match(path) else f"{folder}/{path}"

    project = where.project or where.cwd
    if project is None:
        return value, folders
    return within(where.cwd or project, _path(value)), tuple(within(project, _normal(each)) for each in folders)


def _in_folder(value: object, folders: tuple[Any, ...]) -> Iterator[Match]:
    path = _path(value)
    absolute = bool(_ABSOLUTE.match(path))
    comparable = [_normal(folder) for folder in folders if bool(_ABSOLUTE.match(_normal(folder))) == absolute]
    if not absolute and not comparable:
        raise _Unworkable("is a relative path, and the rule names only absolute folders")
    stays = path.split("/")[0] != ".."
    starts = tuple("" if folder == "." else folder.rstrip("/") + "/" for folder in comparable)
    if stays and f"{path}/".startswith(starts):
        yield Match.YES
    else:
        yield Match.PARTLY if stays and f"{path}/".lower().startswith(tuple(map(str.lower, starts))) else Match.NO


_COMPARISONS = {"is": _equals, "like": _like, "in_domain": _in_domain, "in_folder": _in_folder}


def read_conditions(when: Mapping[str, Any], argument: tuple[str, ...] = ()) -> list[Condition]:
    """Turn a `when` table into conditions. Raises ValueError for one that is mistyped or can never hold."""
    if not when:
        raise ValueError(f"{_place(argument)} is empty. Write a test, as in when.amount.above = 100")
    found: list[Condition] = []
    for key, value in when.items():
        if isinstance(value, Mapping) and len(argument) < MAX_DEPTH:
            found += read_conditions(value, (*argument, *str(key).split(".")))
        elif argument and key in TESTS:
            found.append(Condition(argument, key, _values(key, value, _place((*argument, key)))))
        else:
            close = difflib.get_close_matches(str(key), TESTS, n=1) if argument else []
            advice = f"Did you mean {close[0]}?" if close else f"The tests are {', '.join(TESTS)}"
            raise ValueError(
                f"{_place((*argument, key))} must name an argument and then a test, as in when.amount.above. {advice}"
            )
    _check_possible([condition for condition in found if condition.argument == argument])
    return found


def _place(keys: tuple[str, ...]) -> str:
    return excerpt(".".join(map(str, ("when", *keys))))


def _values(test: str, value: object, place: str) -> tuple[Any, ...]:
    values = tuple(value) if isinstance(value, list | tuple) else (value,)
    kinds = {float if type(each) is int else type(each) for each in values}
    texts = kinds == {str} and all(each.strip() for each in values)
    test = _OPPOSITES.get(test, test)
    if test in _BOUNDS:
        valid, expected = type(value) in (int, float) and -math.inf < values[0] < math.inf, "a number, without quotes"
    elif test == "present":
        valid, expected = isinstance(value, bool), "true or false"
    elif test == "is":
        valid, expected = kinds in ({str}, {float}, {bool}), "text, a number, true or false, or a list of one such kind"
    elif test == "like":
        valid, expected = texts, 'a glob such as "draft-*", or a list of them'
    elif test == "in_domain":
        valid = texts and all(_DOMAIN.fullmatch(each.lower()) for each in values)
        expected = 'a domain such as "acme.com" or "*.acme.com", or a list of them'
    else:
        valid = texts and not any(re.match(r"[~$]|\.\.(/|$)", _normal(each)) or "*" in each for each in values)
        expected = 'a folder such as "/srv/project", "docs" or ".", or a list of them, without ~, $, * or ..'
    if not valid:
        raise ValueError(f"{place} must be {expected}")
    return values


def _check_possible(conditions: list[Condition]) -> None:
    tests = {condition.test: condition.values for condition in conditions}
    bounds = [(_BOUNDS[test], values[0]) for test, values in tests.items() if test in _BOUNDS]
    limits = [limit for _, limit in bounds]
    # If any number meets all the bounds, one of these does.
    candidates = tests.get("is") or [(a + b) / 2 + step for a in limits for b in limits for step in (-1, 0, 1)]
    numbers = [each for each in candidates if type(each) in (int, float)]
    if (
        (bounds and not any(all(holds(number, limit) for holds, limit in bounds) for number in numbers))
        or (bounds and tests.keys() - {*_BOUNDS, "is", "is_not", "present"})
        or (tests.get("present") == (False,) and len(tests) > 1)
        or any(set(tests[yes]) <= set(tests.get(no, ())) for no, yes in _OPPOSITES.items() if yes in tests)
    ):
        raise ValueError(f"can never hold: {excerpt(' and '.join(map(str, conditions)))}")

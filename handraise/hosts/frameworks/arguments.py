"""A call's arguments after defaults and validators: what rules and people see, and what the function then gets."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from handraise.core.errors import Invalid
from handraise.core.fields import describe
from handraise.hosts.frameworks.values import MASK, Dump, Value, same

Json = dict[str, Any]
Path = tuple[Any, ...]


class Arguments:
    """`values` is a dict or a model that is validated already. `validate` makes another from JSON, for an edit."""

    def __init__(self, values: Any, validate: Callable[[Json], Any], dump: Dump | None = None) -> None:
        first = Value(values, dump)
        self._values, self._validate, self._dump = first.value, validate, dump
        self.shown: Json = first.shown
        self.exact: Json = first.exact

    def approved(self, approved: Json) -> Value:
        """The values to run on. Each is the very object that was shown, for as long as it reads as what was approved.

        Raises `Invalid` for an edit that the tool cannot take as it was written.
        """
        old = Value(self._values, self._dump)
        if same(old.shown, approved):
            return old
        wanted = _with_secrets(old, approved)
        new = self._validated(wanted)
        converted: list[Path] = []
        values = _merged(old, new, wanted, (), converted)
        for path in self._corrected(new, converted):
            raise Invalid(f"The tool would change the edited {_name(path)} to a value that nobody approved.")
        return Value(values)

    def _validated(self, given: Json) -> Value:
        try:
            return Value(self._validate(given))
        except ValueError as error:
            cause = describe(error) if isinstance(error, ValidationError) else str(error)
            raise Invalid(f"Its arguments do not fit: {cause}") from None

    def _corrected(self, new: Value, changed: list[Path]) -> Iterator[Path]:
        """A validator that converts, as from dollars to cents, changes its own result again.

        The reviewer saw cents and wrote cents, so the edit stands. One that corrects, such as `abs`, leaves its own
        result alone, and so says that the function must never get what the reviewer wrote.
        """
        if changed:
            with suppress(Invalid, KeyError):
                again = self._validated(new.revealed)
                yield from [path for path in changed if same(_at(again, path).revealed, _at(new, path).revealed)]


def with_defaults(schema: Json | None, given: Json) -> Json:
    """For a tool that has only a JSON Schema. Its defaults are sent too, so that the tool cannot choose others."""
    return _filled(schema or {}, given, schema or {})  # type: ignore[no-any-return]


def _filled(schema: Any, given: Any, root: Json) -> Any:
    if not isinstance(schema, dict):
        return given
    if isinstance(place := schema.get("$ref"), str):
        schema = root.get("$defs", {}).get(place.removeprefix("#/$defs/"), {})
    if isinstance(given, list):
        return [_filled(schema.get("items"), item, root) for item in given]
    if not isinstance(given, dict):
        return given
    fields = {name: each for name, each in schema.get("properties", {}).items() if isinstance(each, dict)}
    defaults = {name: each["default"] for name, each in fields.items() if each.get("default") is not None}
    sent = {name: _filled(fields.get(name), item, root) for name, item in given.items()}
    return sent | {name: default for name, default in defaults.items() if name not in sent}


def _name(path: Path) -> str:
    return ".".join(map(str, path)) or "arguments"


def _at(value: Value, path: Path) -> Value:
    return _at(value.parts[path[0]], path[1:]) if path else value


def _counterparts(old: Value | None, parts: dict[Any, Any], form: str) -> dict[Any, Value]:
    """The original's part for each of an edit's. Once a list is reordered, a place says nothing of which item it is."""
    if old is None or not isinstance(old.shown, list) or "root" in old.parts:
        return old.parts if old else {}
    alike: dict[str, list[int]] = {}
    for place, part in old.parts.items():
        alike.setdefault(repr(getattr(part, form)), []).append(place)
    places = {place: alike.get(repr(item), [place]) for place, item in parts.items()}
    in_order = len(parts) == len(old.parts) and all(place in found for place, found in places.items())
    if in_order:
        return old.parts
    return {place: old.parts[at[0]] for place, item in parts.items() if len(at := alike.get(repr(item), [])) == 1}


def _with_secrets(old: Value | None, approved: Any) -> Any:
    """A secret that the reviewer left alone comes back as its mask."""
    if old is None or same(old.shown, old.revealed):
        return approved
    if same(old.shown, approved):
        return old.revealed
    if (parts := old.split(approved)) is None:
        return approved
    if list(parts) == ["root"] and parts["root"] is approved:
        return _with_secrets(old.parts["root"], approved)
    before = _counterparts(old, parts, "shown")
    restored = {key: _with_secrets(before.get(key), part) for key, part in parts.items()}
    return list(restored.values()) if isinstance(approved, list) else restored


def _typed_as(old: Value, new: Value, wanted: Any) -> Value:
    """Where no annotation gives an edited value its type, as in a plain dict, it gets that of the original."""
    is_untyped = type(new.value) is type(wanted) and not isinstance(old.value, Mapping | list | tuple | set | frozenset)
    if is_untyped and type(old.value) is not type(old.revealed):
        with suppress(ValidationError, PydanticUserError):
            typed = TypeAdapter(type(old.value)).validate_json(json.dumps(new.revealed), strict=True)
            return Value(typed)
    return new


def _merged(old: Value | None, new: Value, wanted: Any, path: Path, converted: list[Path]) -> Any:
    """`new` is `wanted` after the validators. Where they changed an edited value, its path goes in `converted`."""
    if old is not None and same(old.revealed, wanted):
        return old.value
    if old is not None:
        new = _typed_as(old, new, wanted)
    if new.is_secret and wanted == MASK:
        raise Invalid(f"The edit has a mask in place of the secret {_name(path)}, and it is not clear which one.")
    parts = None if isinstance(new.value, set | frozenset) else new.split(wanted)
    if parts is not None and (isinstance(wanted, dict) or len(parts) == len(new.parts)):
        for key in parts.keys() - new.parts.keys():
            raise Invalid(f"{_name((*path, key))} is not an argument that the tool takes.")
        before = _counterparts(old, parts, "revealed")
        return new.replaced(
            {
                key: _merged(before.get(key), new.parts[key], part, (*path, key), converted)
                for key, part in parts.items()
            }
        )
    if same(new.revealed, wanted):
        return new.value
    with suppress(ValidationError, PydanticUserError):
        # JSON has several spellings of one date or number, so the edit is compared as the type that it became.
        written = TypeAdapter(type(new.value)).validate_python(wanted)
        if written == new.value:
            return new.value
        if not new.parts:
            converted.append(path)
            return written
    raise Invalid(f"The tool would change the edited {_name(path)} to a value that nobody approved.")

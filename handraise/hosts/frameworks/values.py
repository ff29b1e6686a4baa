"""A Python value as the JSON that rules and people read, part by part, so that one part can be replaced."""

import copy
import dataclasses
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

from handraise.core.actions.assessment import canonical

MASK = "**********"
Dump = Callable[[], Any]


class Value:
    """Fields are read from the object and not through its serializers, which can leave one out or reword it.

    `dump` gives the JSON that the value's owner makes of it, and is used only for a type that we do not know.
    """

    def __init__(self, value: Any, dump: Dump | None = None) -> None:
        self.value = list(value) if isinstance(value, Iterator) else value  # Showing it would use it up.
        self.is_secret = hasattr(type(value), "get_secret_value")
        self.parts: dict[Any, Value] = {}
        self.shown: Any
        self.revealed: Any
        """As `shown`, but with its secrets. It never leaves this process."""
        self.exact: Any
        """As `shown`, but with each `Decimal` as its own text. A rerun of a call is known by it."""
        if self.is_secret:
            self.shown = self.exact = MASK
            self.revealed = Value(value.get_secret_value()).revealed
        elif (items := _items(self.value)) is None:
            self.exact = _plain(value, dump)
            self.shown = self.revealed = _number(value) if isinstance(value, Decimal) else self.exact
        else:
            dump = (lambda: value.model_dump(mode="json", by_alias=True)) if isinstance(value, BaseModel) else dump
            self.parts = {key: Value(item, _within(dump, key)) for key, (_, item) in items.items()}
            self.shown, self.revealed, self.exact = map(self._joined, ("shown", "revealed", "exact"))
            self.value = self.replaced({key: part.value for key, part in self.parts.items()})

    def _joined(self, form: str) -> Any:
        parts = {key: getattr(part, form) for key, part in self.parts.items()}
        if isinstance(self.value, RootModel):
            return parts["root"]
        return list(parts.values()) if isinstance(self.value, list | tuple | set | frozenset) else parts

    def split(self, whole: Any) -> dict[Any, Any] | None:
        """JSON by the keys of `parts`. None unless it has this value's shape."""
        if isinstance(self.value, RootModel):
            return {"root": whole}
        if not self.parts or type(whole) is not type(self.shown):
            return None
        return dict(enumerate(whole)) if isinstance(whole, list) else dict(whole)

    def replaced(self, parts: dict[Any, Any]) -> Any:
        """The value with other parts. No validator runs."""
        value, items = self.value, _items(self.value) or {}
        changed = {items[key][0]: part for key, part in parts.items() if part is not items[key][1]}
        if not changed:
            return value
        if isinstance(value, Mapping):
            return {**value, **changed}
        if isinstance(value, list | tuple | set | frozenset):
            return getattr(value, "_make", type(value))(changed.get(place, item) for place, item in items.values())
        if isinstance(value, BaseModel):
            return value.model_copy(update=changed)
        if _is_old_model(value):
            return value.copy(update=changed)
        value = copy.copy(value)
        for name, part in changed.items():
            object.__setattr__(value, name, part)
        return value


def same(one: Any, other: Any) -> bool:
    return canonical(one) == canonical(other)


def json_name(model: Any, name: str) -> str:
    """What the schema of a model or dataclass calls a field."""
    field = (getattr(model, "__pydantic_fields__", None) or getattr(model, "__fields__", {})).get(name)
    names = (getattr(field, "validation_alias", None), getattr(field, "alias", None))
    return next((each for each in names if isinstance(each, str)), name)


def _is_old_model(value: Any) -> bool:
    """LangChain still takes the models of pydantic 1."""
    return hasattr(type(value), "__fields_set__")


def _items(value: Any) -> dict[Any, tuple[Any, Any]] | None:
    """Each part by its key in JSON, with its key in the value. None for a value that has no parts."""
    if isinstance(value, Mapping):
        return {key if type(key) is str else _key(key): (key, item) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=lambda item: canonical(Value(item).revealed))
    if isinstance(value, list | tuple):
        return {place: (place, item) for place, item in enumerate(value)}
    if isinstance(value, BaseModel) or _is_old_model(value):
        fields = dict(iter(value))
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    else:
        return None
    return {json_name(type(value), name): (name, item) for name, item in fields.items()}


def _key(key: Any) -> str:
    plain = _plain(key, None)
    return plain if isinstance(plain, str) else json.dumps(plain)


def _within(dump: Dump | None, key: Any) -> Dump | None:
    return dump and (lambda: dump()[key])


def _number(value: Decimal) -> float | str:
    """Rules compare only numbers. One with more digits than JSON's readers keep stays text, so a person is asked."""
    if not value.is_finite() or Decimal(repr(number := float(value))) != value:
        return str(value)
    return int(value) if number.is_integer() else number


def _plain(value: Any, dump: Dump | None) -> Any:
    if isinstance(value, float):
        return value if abs(value) < float("inf") else json.dumps(value)
    with suppress(ValueError):
        return to_jsonable_python(value)
    with suppress(ValueError, LookupError, TypeError):
        if dump:
            return dump()
    return str(value)

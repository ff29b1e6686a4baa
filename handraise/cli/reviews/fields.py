"""Correcting a structured answer in a terminal, a field at a time."""

from collections.abc import Iterator
from typing import Any

from handraise.cli.output import say
from handraise.cli.prompts import ask_optional
from handraise.core.structured.schemas import problems_in
from handraise.core.structured.values import exact, path_of, written
from handraise.core.text import visible

_LEAVE_OUT = "-"
Keys = tuple[str | int, ...]


def _places(holder: Any, keys: Keys = ()) -> Iterator[tuple[Any, Keys]]:
    """Each single value, as the object or list that holds it and the way to it."""
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key], (*keys, key))
        else:
            yield holder, (*keys, key)


def corrected(draft: str | None, schema: dict[str, Any]) -> str:
    answer = exact(draft) or {}
    say(f"Enter keeps a value, and {_LEAVE_OUT} leaves it out. To add to a list, use the dashboard.")
    lacking = [name for name in [*schema.get("properties", {}), *schema.get("required", [])] if name not in answer]
    for holder, keys in [*_places(answer), *((answer, (name,)) for name in dict.fromkeys(lacking))]:
        key, path = keys[-1], path_of(keys)
        is_there = isinstance(holder, list) or key in holder
        typed = ask_optional(visible(f"{path} [{written(holder[key]) if is_there else _LEAVE_OUT}]"))
        if typed == _LEAVE_OUT and isinstance(holder, dict):
            holder.pop(key, None)
        elif typed:
            # It is a number, true, false or null if it reads as one and the schema takes that, and else it is text.
            was_text = is_there and isinstance(holder[key], str) and typed != "null"
            readings = [(exact(f'{{"value": {typed}}}') or {}).get("value", typed), typed]
            counts = []
            for reading in (readings := readings[::-1] if was_text else readings):
                holder[key] = reading
                counts.append(len(problems_in(schema, written(answer), most=None)))
            holder[key] = readings[counts.index(min(counts))]
    return written(answer)

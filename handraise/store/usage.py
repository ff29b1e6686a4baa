"""Adding to and summing the columns that say what model calls used and cost."""

from typing import Any

from sqlalchemy import ColumnElement, Table, bindparam, func

from handraise.core.drafting.usage import Usage

_COUNTS = ("input_tokens", "output_tokens", "cached_tokens", "unpriced_calls")


def added(table: Table) -> dict[str, Any]:
    """The values of an update, which takes `amounts`. `cost` stays null until a call has a price."""
    cost = bindparam("more_cost", type_=table.c.cost.type)
    values: dict[str, Any] = {name: table.c[name] + bindparam(f"more_{name}") for name in _COUNTS}
    return values | {"cost": func.coalesce(table.c.cost + cost, table.c.cost, cost)}


def amounts(usage: Usage) -> dict[str, Any]:
    return {f"more_{name}": getattr(usage, name) for name in (*_COUNTS, "cost")}


def sums(table: Table) -> list[ColumnElement[Any]]:
    counts = (func.coalesce(func.sum(table.c[name]), 0).label(name) for name in _COUNTS)
    return [*counts, func.sum(table.c.cost).label("cost")]

"""Reading what we stored into its model. It was checked when it came in, and today's checks may be stricter."""

from functools import cache
from typing import Any, TypeVar, get_args

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)


def unchecked(model: type[M], stored: dict[str, Any]) -> M:
    """`model_construct`, at every level. Only for models whose fields are models or plain JSON."""
    values = dict(stored)
    for name, inner in _inner_models(model).items():
        if isinstance(value := values.get(name), list):
            values[name] = [unchecked(inner, item) for item in value]
        elif value is not None:
            values[name] = unchecked(inner, value)
    return model.model_construct(**values)


@cache
def _inner_models(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    return {name: inner for name, field in model.model_fields.items() if (inner := _model_in(field.annotation))}


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if inside := get_args(annotation):
        return next(filter(None, map(_model_in, inside)), None)
    return annotation if isinstance(annotation, type) and issubclass(annotation, BaseModel) else None

"""The base model, and the checked field types and size limits that all input shares."""

import math
import re
from datetime import timedelta
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from handraise.core.distribution import CLIENT_ONLY
from handraise.core.errors import Invalid
from handraise.core.text import excerpt, unstorable

MAX_TEXT = 100_000
"""Characters in a query, a draft, an answer or a reasoning."""
MAX_BODY = 1_000_000
"""Bytes of JSON in one request: half of what Temporal takes."""
MAX_DEPTH = 32
"""Levels of nesting in metadata and arguments."""

# A client serves no API spec and uses few of the models, so it starts sooner without these two steps.
_SHARED = ConfigDict(frozen=True, use_attribute_docstrings=not CLIENT_ONLY, defer_build=CLIENT_ONLY)


class Input(BaseModel):
    """Something that a user wrote: an unknown key is a mistake."""

    model_config = _SHARED | ConfigDict(extra="forbid", allow_inf_nan=False)


class Record(BaseModel):
    """Something that we wrote: keys from a newer version are passed over."""

    model_config = _SHARED


class _Absent:
    def __get__(self, *_: object) -> None:
        raise AttributeError("schema")


# Pydantic keeps a deprecated method of this name, and warns of any field that would hide it.
Input.schema = Record.schema = _Absent()  # type: ignore[assignment]


def _storable(text: Any) -> Any:
    if isinstance(text, str) and (problem := unstorable(text)):
        raise ValueError(f"holds {problem}")
    return text


def _filled(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty")
    return text


def _plain_json(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        for key, item in value.items():
            if not isinstance(key, str):
                raise ValueError(f"has the key {key!r}, which is not text")
            _storable(key)
            _plain_json(item, depth + 1)
    elif isinstance(value, list | tuple):
        for item in value:
            _plain_json(item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"holds {value}, which JSON cannot")
    elif not isinstance(value, str | int | float | None):
        raise ValueError(f"holds a {type(value).__name__}, which is not JSON")
    return _storable(value)


def _matches(pattern: str, rule: str) -> AfterValidator:
    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(f"must be {rule}")
        return text

    return AfterValidator(check)


_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days"}
_LONGEST = timedelta(days=3650)


def parse_duration(text: str) -> timedelta | None:
    """Read "90s", "30m", "4h" or "7d". "never" gives None."""
    if text == "never":
        return None
    found = re.fullmatch(r"([0-9]{1,8}(?:\.[0-9]+)?) ?([smhd])", text)
    span = timedelta(**{_UNITS[found[2]]: float(found[1])}) if found else timedelta()
    if not timedelta() < span <= _LONGEST:
        raise ValueError('must be a time above zero and up to "3650d", such as "90s", "30m", "4h" or "7d", or "never"')
    return span


def _duration(text: Any) -> Any:
    parse_duration(str(text))
    return text


Storable = BeforeValidator(_storable)
Text = Annotated[str, Field(max_length=MAX_TEXT), Storable]
FilledText = Annotated[Text, AfterValidator(_filled)]
LongText = Annotated[str, Field(max_length=MAX_BODY), Storable]
Label = Annotated[str, Field(max_length=200), Storable, AfterValidator(_filled)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(_plain_json)]
Share = Annotated[float, Field(ge=0, le=1, strict=True)]
Duration = Annotated[str, BeforeValidator(_duration)]
Name = Annotated[
    str,
    _matches(r"[A-Za-z0-9][\w.@+-]{0,99}", "1 to 100 letters, digits or . _ @ + -, starting with a letter or digit"),
]
Group = Annotated[
    str,
    _matches(
        r"(?=.{1,100}$)[A-Za-z0-9]( ?[\w.@+-])*",
        "1 to 100 letters, digits, single spaces or . _ @ + -, starting with a letter or digit",
    ),
]
# Our own workflow ids start with "handraise/", which this rules out.
RequestId = Annotated[
    str,
    _matches(
        r"(?a)[A-Za-z0-9][\w.:@+=-]{0,199}",
        "1 to 200 letters, digits or . _ : @ + = -, starting with a letter or digit",
    ),
]


def describe_problem(problem: Any) -> str:
    """One of pydantic's errors as "place: cause". It never quotes the value, which may be a secret."""
    place = excerpt(".".join(str(part) for part in problem["loc"]))
    cause = "unknown key" if problem["type"] == "extra_forbidden" else problem["msg"].removeprefix("Value error, ")
    return f"{place}: {cause}" if place else cause


def describe(error: ValidationError) -> str:
    return "; ".join(describe_problem(problem) for problem in error.errors()[:5])


M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], /, **fields: Any) -> M:
    """The model with these fields. Raises `Invalid`, which names each mistake."""
    try:
        return model(**fields)
    except ValidationError as error:
        raise Invalid(describe(error)) from None

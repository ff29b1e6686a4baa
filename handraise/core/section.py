"""The base of every table in the config."""

from difflib import get_close_matches
from typing import Any

from pydantic import model_validator

from handraise.core.fields import Input


class Section(Input):
    """A typo must stop start-up, and say what was probably meant."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                close = get_close_matches(str(key), cls.model_fields, n=1)
                fix = f"Did you mean {close[0]!r}?" if close else f"The keys here are {', '.join(cls.model_fields)}."
                raise ValueError(f"unknown key {key!r}. {fix}")
        return given

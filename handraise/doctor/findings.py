"""What the doctor reports."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Literal
from urllib.parse import unquote, urlsplit

from handraise.core.errors import HandraiseError
from handraise.core.fields import Record
from handraise.core.secrets import MASK
from handraise.models.failures import without_secrets

Status = Literal["ok", "warning", "problem", "skipped"]


class Finding(Record):
    check: str
    status: Status
    message: str
    """For a warning or a problem, it ends with what to do."""


class Findings:
    def __init__(self) -> None:
        self.all: list[Finding] = []

    def add(self, check: str, status: Status, message: str) -> None:
        with suppress(ValueError):
            if password := urlsplit(os.environ.get("HANDRAISE_DATABASE_URL", "")).password:
                for spelling in (password, unquote(password)):
                    message = message.replace(f":{spelling}@", f":{MASK}@")
        self.all.append(Finding(check=check, status=status, message=without_secrets(message)))

    @contextmanager
    def checking(self, check: str) -> Iterator[None]:
        """An error of ours ends this check as a problem, and the next goes on."""
        try:
            yield
        except HandraiseError as error:
            self.add(check, "problem", error.message)

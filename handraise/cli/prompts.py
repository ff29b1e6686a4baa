"""Asking the person at the terminal."""

from collections.abc import Iterable

import click


def ask_key(menu: str, keys: Iterable[str], default: str | None = None) -> str:
    key: str = click.prompt(menu, default, type=click.Choice(list(keys), case_sensitive=False), show_choices=False)
    return key


def ask_optional(question: str) -> str:
    """Enter alone gives empty text."""
    return str(click.prompt(question, default="", show_default=False))

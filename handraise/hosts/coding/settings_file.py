"""One of a host's settings files, JSON or TOML, changed so that all else in it stays as its owner wrote it."""

import copy
import json
import os
import re
import shutil
import tomllib
from collections import Counter
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit

from handraise.core.errors import ConfigError
from handraise.core.text import excerpt

MAX_SIZE = 200_000_000
_BOM = "\ufeff"

Json = dict[str, Any]


class SettingsFile:
    """Change `settings`, and `text()` is the file with those changes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.original = self._read()
        """None if there is no such file."""
        self._was = self.parse(self.original)
        self.settings = copy.deepcopy(self._was)

    def problem(self, what: str) -> ConfigError:
        return ConfigError(f"{self.path} {what}. Nothing was changed.")

    def _read(self) -> str | None:
        try:
            if self.path.stat().st_size > MAX_SIZE:
                raise self.problem(f"is larger than {MAX_SIZE // 1_000_000} MB")
            return self.path.read_bytes().decode("utf-8")
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.problem(f"cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise self.problem("is not UTF-8 text. Save it as UTF-8") from None

    def parse(self, text: str | None) -> Json:
        text = (text or "").removeprefix(_BOM)
        try:
            if self.path.suffix == ".toml" or not text.strip():
                return tomllib.loads(text if text.strip() else "")
            settings = json.loads(text, object_pairs_hook=self._without_twins)
        except (ValueError, RecursionError) as error:
            hint = "" if self.path.suffix == ".toml" else " Comments and a comma after the last item are not allowed."
            raise self.problem(f"is not valid {self.path.suffix[1:].upper()}: {error}.{hint} Correct it") from None
        if not isinstance(settings, dict):
            raise self.problem("does not hold a JSON object")
        return settings

    def _without_twins(self, pairs: list[tuple[str, Any]]) -> Json:
        if len(merged := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise self.problem(f'has the key "{excerpt(key)}" twice in one object, and one would be lost. Merge them')
        return merged

    def text(self) -> str | None:
        if self.settings == self._was:
            return self.original
        original = self.original or ""
        plain = original.removeprefix(_BOM).replace("\r\n", "\n")
        text = self._as_toml(plain) if self.path.suffix == ".toml" else self._as_json(plain)
        text = text.replace("\n", "\r\n") if "\r\n" in original else text
        return _BOM + text if original.startswith(_BOM) else text

    def _as_json(self, original: str) -> str:
        indent = re.search(r'(?m)^[ \t]+(?=")', original)
        text = json.dumps(self.settings, indent=indent[0] if indent else 2, ensure_ascii=False)
        # Half of a surrogate pair, as Claude Code leaves where it cuts a prompt short, goes back to being an escape.
        text = text.encode("utf-8", "backslashreplace").decode()
        return text + "\n" if original.endswith("\n") or not original.strip() else text

    def _as_toml(self, original: str) -> str:
        # Among dotted keys, a table with a header of its own would swallow the lines after it.
        for inline in (False, True):
            with suppress(ValueError, tomlkit.exceptions.TOMLKitError):
                document = tomlkit.parse(original)
                _carry_over(self._was, self.settings, document, inline=inline)
                if _pruned(tomllib.loads(text := tomlkit.dumps(document))) == _pruned(self.settings):
                    return text
        raise self.problem("is laid out in a way that we cannot edit safely. Give each server a [mcp_servers.NAME]")

    def check_writable(self) -> None:
        target = self._target()
        folder = next(parent for parent in target.parents if parent.exists())
        if (target.exists() and not target.stat().st_mode & 0o200) or not os.access(folder, os.W_OK):
            raise self.problem("is read-only. Make it writable, or use the plugin instead")

    def write(self, text: str | None) -> None:
        """In one step, since the host may be reading it. None removes the file."""
        target = self._target()
        if text is None:
            target.unlink(missing_ok=True)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f"{target.name}.{os.getpid()}.tmp")
        try:
            draft.touch(mode=0o600)
            draft.write_bytes(text.encode())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)

    def _target(self) -> Path:
        """A link stays a link."""
        return Path(os.path.realpath(self.path))


def _carry_over(was: Json, now: Json, table: MutableMapping[str, Any], *, inline: bool) -> None:
    for key in was.keys() - now.keys():
        del table[key]
    for key, value in now.items():
        if isinstance(value, dict) and isinstance(was.get(key), dict):
            _carry_over(was[key], value, table[key], inline=inline)
        elif isinstance(value, dict) and inline:
            table[key] = tomlkit.inline_table()
            table[key].update(value)
        elif key not in was or repr(value) != repr(was[key]):
            table[key] = value


def _pruned(settings: Json) -> Json:
    """A table that only its members' headers made is gone once they are."""
    return {key: value for key, value in settings.items() if value != {}}

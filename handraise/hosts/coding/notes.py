"""Small files in the data folder, by which one run of a hook leaves word for another, or for the MCP server."""

import time
import zlib
from contextlib import suppress

from handraise.folder import DataFolder

_KEEP_SECONDS = 30 * 24 * 3600


class Notes:
    def __init__(self, folder: DataFolder, topic: str) -> None:
        self._data = folder
        self._topic = DataFolder(folder.path / "hooks" / topic)

    def read(self, key: str) -> str | None:
        about, _, text = (self._topic.read(_file(key)) or "").partition("\n")
        return text if about == ascii(key) else None

    def write(self, key: str, text: str) -> None:
        self._data.create()
        self._topic.path.mkdir(parents=True, exist_ok=True)
        self._topic.write(_file(key), f"{key!a}\n{text}")
        for note in self._topic.path.iterdir():
            with suppress(OSError):
                if note.stat().st_mtime < time.time() - _KEEP_SECONDS:
                    note.unlink()

    def take(self, key: str) -> str | None:
        """Read and remove. Of several that race, one gets it."""
        if (text := self.read(key)) is not None:
            with suppress(FileNotFoundError):
                (self._topic.path / _file(key)).unlink()
                return text
        return None


def _file(key: str) -> str:
    # Not hashlib, which is slow to import. The note repeats its key, so that a clash misleads nobody.
    return f"{zlib.crc32(ascii(key).encode()):08x}"

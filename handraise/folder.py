"""The data folder: the databases, the two local identities, and the address of the service that runs on it."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from handraise.core.errors import ConfigError

CONFIG_FILE = "handraise.toml"
DEFAULT_PORT = 8642


def nearest_config() -> Path | None:
    """The config file in this folder, or else in the nearest one above it."""
    here = Path.cwd()
    return next((file for folder in (here, *here.parents) if (file := folder / CONFIG_FILE).is_file()), None)


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @classmethod
    def of_user(cls) -> Self:
        import platformdirs

        return cls(platformdirs.user_data_path("handraise", appauthor=False))

    @classmethod
    def choose(cls, given: str | os.PathLike[str] | None, config_folder: Path | None) -> Self:
        """The one given, else HANDRAISE_DATA, else `.handraise/` beside the config, else the user's."""
        if path := given or os.environ.get("HANDRAISE_DATA"):
            return cls(Path(path).resolve())
        return cls(config_folder / ".handraise") if config_folder else cls.of_user()

    @classmethod
    def of_coding_agents(cls) -> Self:
        """HANDRAISE_DATA, else the user's. Never a project's: an agent works in many, and can write to each."""
        return cls.choose(None, None)

    @classmethod
    def near(cls, given: str | os.PathLike[str] | None = None) -> Self:
        """The folder that a command means when it is run here."""
        config = nearest_config()
        return cls.choose(given, config and config.parent)

    def create(self) -> None:
        try:
            new = not self.path.exists()
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)
            if new:
                self.write(".gitignore", "*")
        except OSError as error:
            raise ConfigError(f"The data folder {self.path} cannot be used: {error.strerror}.") from None

    def read(self, name: str) -> str | None:
        try:
            return (self.path / name).read_text("utf-8").strip()
        except (FileNotFoundError, NotADirectoryError):
            return None

    def write(self, name: str, text: str) -> None:
        """Replace a file in one step, readable by its owner alone."""
        draft = self.path / f"{name}.{os.getpid()}.tmp"
        draft.touch(mode=0o600)
        draft.write_text(text + "\n", "utf-8")
        draft.replace(self.path / name)

    @property
    def database_url(self) -> str:
        return "sqlite:///" + str(self.path / "handraise.db").replace("%", "%25").replace("?", "%3F")

    @property
    def place(self) -> str:
        """Names this very directory: a rename keeps it true, and a copy does not."""
        found = self.path.stat()
        return f"{found.st_dev} {found.st_ino} {self.path.resolve()}"

    @classmethod
    def at(cls, place: str) -> Self:
        return cls(Path(place.split(" ", 2)[-1]))

    def is_at(self, place: str) -> bool:
        with suppress(OSError, ValueError):
            (device, inode, path), then = self.place.split(" ", 2), place.split(" ", 2)
            # A device's number can change when it is mounted again.
            return [device, inode] == then[:2] or [inode, path] == then[1:]
        return False

    def is_held(self) -> bool:
        """Whether a service with its own Temporal runs on it now."""
        from filelock import FileLock, Timeout

        if not (self.path / "service.lock").exists():
            return False
        # One at a time, or one who looks would take another who looks for the service.
        with FileLock(self.path / "look.lock"):
            try:
                with FileLock(self.path / "service.lock", timeout=0):
                    return False
            except Timeout:
                return True

    def listens_at(self, url: str) -> None:
        self.write("url", url)
        self.write("url.place", self.place)

    @property
    def url(self) -> str | None:
        """Where the service last listened. None in a copy, whose file names the original's service."""
        if (url := self.read("url")) is None:
            return None
        if place := self.read("url.place"):
            return url if self.is_at(place) else None
        return url if not (self.path / "service.lock").exists() or self.is_held() else None

    def usual_port(self, default: int) -> int:
        """The same port as last time keeps waiting clients and sent links working. 0 is any free one."""
        port = urlsplit(self.read("url") or "").port
        return default if port is None else port

    @property
    def caller_token(self) -> str | None:
        return self.read("caller.token")

    @property
    def person_token(self) -> str | None:
        return self.read("person.token")

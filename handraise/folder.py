"""The data folder: the databases, the two local identities, and the address of the service that runs on it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import platformdirs

from handraise.core.errors import ConfigError

CONFIG_FILE = "handraise.toml"
DEFAULT_PORT = 8642


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @classmethod
    def of_user(cls) -> Self:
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
        here = Path.cwd()
        return cls.choose(given, next((p for p in (here, *here.parents) if (p / CONFIG_FILE).is_file()), None))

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
        return f"sqlite:///{self.path / 'handraise.db'}"

    @property
    def url(self) -> str | None:
        """Where the service last listened."""
        return self.read("url")

    @property
    def caller_token(self) -> str | None:
        return self.read("caller.token")

    @property
    def person_token(self) -> str | None:
        return self.read("person.token")

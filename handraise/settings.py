"""Where the service keeps its record and finds Temporal. `Config` says what it does."""

import os
from dataclasses import dataclass
from typing import Self

from handraise.folder import DataFolder

TASK_QUEUE = "handraise"


@dataclass(frozen=True)
class Settings:
    folder: DataFolder
    database_url: str
    temporal_address: str | None = None
    """None runs Temporal's dev server in the data folder."""
    temporal_ui_url: str | None = None
    task_queue: str = TASK_QUEUE
    own_temporal: bool = False
    """The address is that of our own dev server, so the environment's TLS, key and namespace do not apply."""

    @classmethod
    def local(cls, folder: DataFolder) -> Self:
        """Everything in the data folder, whatever the environment says."""
        return cls(folder, folder.database_url)

    @classmethod
    def shared(cls, folder: DataFolder) -> Self:
        """A Temporal that runs elsewhere, as the environment describes it."""
        from temporalio.envconfig import ClientConfig

        return cls(
            folder,
            os.environ.get("HANDRAISE_DATABASE_URL") or folder.database_url,
            ClientConfig.load_client_connect_config().get("target_host") or "localhost:7233",
            os.environ.get("HANDRAISE_TEMPORAL_UI_URL"),
            os.environ.get("HANDRAISE_TASK_QUEUE") or TASK_QUEUE,
        )

    @classmethod
    def embedded(cls, folder: DataFolder) -> Self:
        """Inside a user's program, one setting moves the service from the data folder to a cluster."""
        return cls.shared(folder) if os.environ.get("HANDRAISE_DATABASE_URL") else cls.local(folder)

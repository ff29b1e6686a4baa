"""A whole service that leaves nothing behind."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from handraise.client import Client
from handraise.config import ConfigSource, as_config
from handraise.folder import DataFolder
from handraise.settings import Settings


@asynccontextmanager
async def throwaway(config: ConfigSource) -> AsyncIterator[Client]:
    """As `embed()`, in a temporary folder and on free ports, whatever the environment says."""
    from handraise.service.embedding import embedded

    with TemporaryDirectory(prefix="handraise-") as folder:
        settings = Settings.local(DataFolder(Path(folder)))
        async with embedded(as_config(config), settings, usual_ports=False) as (_, client):
            yield client

"""Connecting to Temporal."""

from typing import Any

from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.converter import DataConverter
from temporalio.envconfig import ClientConfig

from handraise.core.errors import Unavailable
from handraise.settings import Settings


def data_converter() -> DataConverter:
    return pydantic_data_converter


async def connect_temporal(settings: Settings) -> Client:
    options: dict[str, Any] = {} if settings.own_temporal else dict(ClientConfig.load_client_connect_config())
    options |= {"target_host": settings.temporal_address, "data_converter": data_converter()}
    try:
        return await Client.connect(**options)
    except RuntimeError as error:
        raise Unavailable(
            f"Temporal cannot be reached at {settings.temporal_address}. Set TEMPORAL_ADDRESS, or use "
            f"`handraise dev`, which runs its own. The cause: {error}"
        ) from None

"""The Python client. It speaks only the public API, whether the service is embedded or far away."""

from handraise.client.connect import Client, connect

__all__ = ["Client", "connect"]

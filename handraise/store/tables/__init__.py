"""The schema. Importing this package puts every table in `metadata`."""

from handraise.store.tables import actions, learning, people, requests, tasks, upkeep
from handraise.store.tables.columns import metadata

__all__ = ["actions", "learning", "metadata", "people", "requests", "tasks", "upkeep"]

"""Tables that only tasks need."""

from sqlalchemy import Boolean, Column, ForeignKey, Index, Table, Text

from handraise.store.tables.columns import Moment, metadata
from handraise.store.tables.requests import requests

conversations = Table(
    "conversations",
    metadata,
    Column("id", Text, primary_key=True),
    Column("caller", Text, primary_key=True),
    Column("project", Text),
    Column("host", Text),
    Column("idle", Boolean),
    Column("started_at", Moment, nullable=False),
    Column("ended_at", Moment),
    Index(None, "caller", "started_at"),
)

# What tasks are looked up by. Their text is in `requests.detail`.
tasks = Table(
    "tasks",
    metadata,
    Column("id", Text, ForeignKey(requests.c.id, ondelete="CASCADE"), primary_key=True),
    Column("conversation", Text, nullable=False, index=True),
    Column("response", Text, unique=True),
    Column("delivery", Text, index=True),
)

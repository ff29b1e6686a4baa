"""Policies, and what they are learned from."""

from sqlalchemy import Column, Index, Integer, Table, Text

from handraise.store.tables.columns import Json, Moment, metadata

agents = Table(
    "agents",
    metadata,
    Column("name", Text, primary_key=True),
    # What the config said when it was last loaded, so that a restart undoes no rollback.
    Column("spec", Json, nullable=False),
)

policies = Table(
    "policies",
    metadata,
    Column("agent", Text, primary_key=True),
    Column("version", Integer, primary_key=True, autoincrement=False),
    Column("status", Text, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("created_by", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("content", Json, nullable=False),
    Index(None, "agent", "status"),
)

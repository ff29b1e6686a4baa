"""Alembic runs this on the connection that `handraise.store.migrate` hands it."""

from alembic import context

from handraise.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()

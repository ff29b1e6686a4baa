"""Alembic runs this on the connection that `handraise.store.migrate` hands it.

Foreign keys are enforced meanwhile. So on SQLite, never let `batch_alter_table` rebuild a table that others refer to:
dropping the old one would delete their rows too.
"""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()

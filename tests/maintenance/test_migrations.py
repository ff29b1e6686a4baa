import asyncio
import shutil
import sqlite3

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from handraise.core.errors import ConfigError
from handraise.store import migrate
from handraise.store.database import bare_store, open_store
from handraise.store.tables import metadata
from tests.support.forking import forked

pytestmark = pytest.mark.both_databases

# Opens each database that it is given on stdin, so that processes which are all loaded start at one signal.
OPENER = """
import asyncio, sys
from handraise.store.database import open_store

async def main():
    for url in sys.stdin:
        async with open_store(url.strip()):
            print("open", flush=True)

print("loaded", flush=True)
asyncio.run(main())
"""


def schema(connection):
    found = inspect(connection)
    described = {
        table: [
            [column | {"type": repr(column["type"])} for column in found.get_columns(table)],
            found.get_pk_constraint(table),
            *(
                sorted(map(repr, part(table)))
                for part in (found.get_foreign_keys, found.get_unique_constraints, found.get_indexes)
            ),
        ]
        for table in found.get_table_names()
        if table != "alembic_version"
    }
    if connection.dialect.name == "sqlite":
        counting = text("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%' ORDER BY name")
        described["never reuse an id"] = connection.execute(counting).all()
    return described


def differences(connection):
    return compare_metadata(MigrationContext.configure(connection), metadata)


async def test_the_migrations_arrive_exactly_at_the_declared_schema(database_url):
    async with open_store(database_url) as store, store.write() as tx:
        assert await tx.connection.run_sync(differences) == []
        migrated = await tx.connection.run_sync(schema)
        await tx.connection.run_sync(metadata.drop_all)
        await tx.connection.run_sync(metadata.create_all)

        assert migrated == await tx.connection.run_sync(schema)
        assert migrated.keys() >= metadata.tables.keys()


def test_no_migration_follows_the_code():
    files = list((migrate.MIGRATIONS / "versions").glob("*.py"))
    assert files and not [file.name for file in files if "handraise" in file.read_text()]


async def test_processes_that_start_together_migrate_once(postgres, tmp_path):
    urls = [*(f"sqlite:///{tmp_path}/new-{number}.db" for number in range(4)), postgres.new_database()]
    pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
    openers = [await asyncio.create_subprocess_exec(*forked(), "-c", OPENER, **pipes) for _ in range(3)]
    try:
        assert [await opener.stdout.readline() for opener in openers] == [b"loaded\n"] * 3
        for url in urls:
            for opener in openers:
                opener.stdin.write(f"{url}\n".encode())
            assert [await opener.stdout.readline() for opener in openers] == [b"open\n"] * 3
    finally:
        for opener in openers:
            await opener.communicate(b"")

    for url in urls[-2:]:
        async with bare_store(url) as store, store.read() as db:
            assert len(await db.rows(text("SELECT * FROM alembic_version"))) == 1
            assert await db.connection.run_sync(differences) == []


async def test_a_new_file_is_waited_for_while_another_process_sets_it_up(folder):
    other = sqlite3.connect(folder.path / "handraise.db", isolation_level=None)
    other.execute("BEGIN IMMEDIATE")
    asyncio.get_running_loop().call_later(0.5, other.close)

    async with open_store(folder.database_url) as store, store.read() as db:
        assert await db.value(text("PRAGMA journal_mode")) == "wal"


async def test_a_failed_migration_changes_nothing_and_a_newer_database_is_refused(database_url, tmp_path, monkeypatch):
    async with open_store(database_url):
        pass
    later = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    step = (
        f"from alembic import op\nrevision, down_revision = '9999', {migrate.formats()[0]!r}\n"
        "def upgrade():\n    op.execute('CREATE TABLE later (id INTEGER)')\n"
    )
    with monkeypatch.context() as next_version:
        next_version.setattr(migrate, "MIGRATIONS", later)
        (later / "versions" / "9999.py").write_text(f"{step}    raise OSError('The disk is full.')\n")
        with pytest.raises(OSError, match="disk"):
            async with open_store(database_url):
                pass
        (later / "versions" / "9999.py").write_text(step)
        async with open_store(database_url):  # It would fail on the table, had that stayed.
            pass

    with pytest.raises(ConfigError, match="format 9999, from a newer handraise"):
        async with open_store(database_url):
            pass

"""What every service would work out anew, and a process of the suite works out once."""

import asyncio
import functools
import os
import shutil
import ssl
from contextlib import suppress

import certifi
from sqlalchemy import Engine, event

from handraise.store import database


class Migrated:
    """Copies of an empty database at the current format. The tests of migrating make their own."""

    def __init__(self, folder):
        self._file, self._templates = folder / "handraise.db", set()

    async def put_in(self, folder):
        """Does nothing to a data folder that has a database."""
        if not self._file.exists():
            async with database.open_store(f"sqlite:///{self._file}"):
                pass
        with (
            suppress(FileExistsError),
            self._file.open("rb") as ours,
            (folder.path / self._file.name).open("xb") as new,
        ):
            shutil.copyfileobj(ours, new)

    async def new_on(self, postgres):
        if postgres not in self._templates:
            async with database.open_store(await asyncio.to_thread(postgres.new_database, name="migrated")):
                self._templates.add(postgres)
        return await asyncio.to_thread(postgres.new_database, template="migrated")


class _Statements(dict):
    """SQLAlchemy's key begins with an engine's own dialect, but all our engines of one kind compile alike."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


def share_compiled_sql():
    database.ENGINE_OPTIONS["execution_options"] = {"compiled_cache": _Statements()}


def never_wait_for_the_disk():
    """No test cuts the power. Postgres runs without fsync too."""

    @event.listens_for(Engine, "connect")
    def _(connection, _):
        if "sqlite" in type(connection).__module__:
            connection.execute("PRAGMA synchronous = OFF")


def share_certificates():
    """Each client of a model or a webhook would read all the machine's authorities again, and Google's three times."""
    if file := ssl.get_default_verify_paths().cafile:
        os.environ["SSL_CERT_FILE"] = file  # The one that they read anyway. Once named, it is read in this way.
    create, usual = ssl.create_default_context, {file, certifi.where()} - {None}
    shared = functools.cache(create)
    ssl.create_default_context = lambda *how, **what: (shared if what.get("cafile") in usual else create)(*how, **what)


@functools.cache
def openapi():
    from handraise.api.app import build_app

    return build_app(None).openapi()


@functools.cache
def share_routes():
    """FastAPI analyses a route at its first call. A route finds its service through the request, so all share it."""
    from handraise.service import http

    build, routes = http.build_app, []

    def build_app(backend, **options):
        app = build(backend, **options)
        routes[:] = routes or app.router.routes
        app.router.routes[:] = routes
        return app

    http.build_app = build_app

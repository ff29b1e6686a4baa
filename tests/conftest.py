"""xdist's first process loads this file and runs no test, so only the fixtures import the package."""

import asyncio
import dataclasses
import gc
import os
import signal
from contextlib import AsyncExitStack, closing
from types import SimpleNamespace

import pytest

from tests.support import workers

SERVERS = {"temporal", "temporal_at_hand", "own_service", "postgres", "chromium", "processes"}
"""The fixtures that keep a test out of `make quick`."""


def pytest_configure(config):
    # No test may reach the developer's own service, cluster or paid models.
    for name in list(os.environ):
        ours = name.startswith("HANDRAISE_") and name not in ("HANDRAISE_TEMPORAL_BIN", "HANDRAISE_EMBEDDING_DIR")
        if ours or name.startswith(("TEMPORAL_", "ANTHROPIC_", "OPENAI_", "GOOGLE_", "GEMINI_", "OTEL_")):
            del os.environ[name]
    gc.set_threshold(100_000)  # With every framework imported, the default spends minutes on collections.
    os.environ.setdefault("GOGC", "400")  # The same for Temporal's server.
    # A background job ignores Ctrl-C, and would pass that on to every process that a test interrupts.
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, lambda *_: None)


def pytest_xdist_setupnodes(config, specs):
    if not config.option.file_or_dir:
        for spec in specs:
            spec.python = workers.python()


def _has(test, marker):
    return test.get_closest_marker(marker) or test.path.parent.name == "promises"


def pytest_generate_tests(metafunc):
    if _has(metafunc.definition, "both_databases") and "database_url" in metafunc.fixturenames:
        metafunc.parametrize(
            "database_url", ["sqlite", pytest.param("postgres", marks=pytest.mark.server)], indirect=True
        )


def pytest_itemcollected(item):
    if SERVERS.intersection(item.fixturenames):
        item.add_marker("server")


def pytest_collection_modifyitems(items):
    """The tests that ask for more time go first, so that a run does not end by waiting for one of them."""
    items.sort(key=lambda item: item.get_closest_marker("timeout") is None)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is imported stays, so the garbage collector need never look at it."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"No test may skip in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_state_folder(tmp_path_factory):
    """Each data folder that is served leaves a note there."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture(scope="session", autouse=True)
def _no_draws_by_default():
    """A test must ask for the spot checks that an agent draws by default, or one run in fifty would differ."""
    from handraise.learning import spot_checks

    spot_checks.release_chance = SimpleNamespace(random=lambda: 1.0)


@pytest.fixture(scope="session", autouse=True)
def _quick_cryptography():
    from argon2 import PasswordHasher

    from handraise.accounts import lifecycle
    from tests.support import reuse

    # A hash takes a quarter of a second on purpose. The processes that tests start still pay that.
    lifecycle._argon2 = PasswordHasher(time_cost=1, memory_cost=64, parallelism=1)
    reuse.share_certificates()


@pytest.fixture(scope="session")
def postgres():
    from tests.support.postgres import postgres_folder, postgres_server

    if not postgres_folder():
        pytest.skip("Postgres is not installed")
    with postgres_server() as server:
        yield server


@pytest.fixture(scope="session")
async def chromium():
    from playwright.async_api import expect

    from tests.support.browser import PATIENCE, chromium_path, launched

    if not chromium_path():
        pytest.skip("Chromium is not on PATH")
    expect.set_options(timeout=PATIENCE)
    async with launched() as browser:
        yield browser


@pytest.fixture
def folder(tmp_path):
    from handraise.folder import DataFolder

    folder = DataFolder(tmp_path / "data")
    folder.create()
    return folder


@pytest.fixture
def processes(tmp_path):
    from tests.support.processes import Processes

    with closing(Processes(tmp_path)) as processes:
        yield processes


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    from tests.support import reuse

    reuse.share_compiled_sql()
    reuse.never_wait_for_the_disk()
    return reuse.Migrated(tmp_path_factory.mktemp("migrated"))


@pytest.fixture
async def database_url(request, folder, migrated):
    """An empty database. On Postgres, that of a test which starts a service has its tables already."""
    if getattr(request, "param", None) != "postgres":
        yield folder.database_url
        return
    postgres = request.getfixturevalue("postgres")
    url = await migrated.new_on(postgres) if "start" in request.fixturenames else postgres.new_database()
    yield url
    await asyncio.to_thread(postgres.drop, url)


@pytest.fixture(scope="session")
async def temporal(tmp_path_factory):
    """Settings that name one dev server for the whole session."""
    from handraise.folder import DataFolder
    from handraise.service.dev_server import dev_server
    from handraise.settings import Settings
    from tests.support import lean

    lean.no_worker_heartbeats()
    async with dev_server(Settings.local(DataFolder(tmp_path_factory.mktemp("temporal"))), usual_ports=False) as shared:
        yield shared


@pytest.fixture
async def settings(temporal, folder, database_url):
    """This test's own database and task queue."""
    from handraise.runtime.connection import connect_temporal
    from tests.support.service import new_id

    settings = dataclasses.replace(
        temporal, folder=folder, database_url=database_url, task_queue=f"test-{new_id()[:12]}"
    )
    yield settings
    # Schedules left behind would slow every later test.
    client = await connect_temporal(settings)
    async for schedule in await client.list_schedules():
        await asyncio.gather(client.get_schedule_handle(schedule.id).delete(), return_exceptions=True)


@pytest.fixture
async def start(request, settings, migrated):
    """`service = await start(agent(...))` runs it as "support". Also takes a `Config`, or agents by keyword.

    Starting again after `await service.stop()` is a restart on the same store.
    It keeps no schedule, unless the test is marked `schedules` or is in tests/promises.
    """
    from handraise.config import Config
    from handraise.service.embedding import embedded
    from tests.support import lean, reuse
    from tests.support.service import Service

    reuse.share_routes()
    started = []
    async with AsyncExitStack() as everything:
        patch = everything.enter_context(pytest.MonkeyPatch.context())
        lean.few_pollers(patch)
        if not _has(request.node, "schedules"):
            lean.no_schedules(patch)
            lean.no_mending_of_an_empty_store(patch)

        async def start(first=None, /, *, worker=True, **agents):
            config = (
                first if isinstance(first, Config) else Config(agents=agents | ({"support": first} if first else {}))
            )
            if settings.database_url == settings.folder.database_url:
                await migrated.put_in(settings.folder)
            stack = await everything.enter_async_context(AsyncExitStack())
            backend, client = await stack.enter_async_context(embedded(config, settings, worker=worker))
            started.append(service := Service(backend, client, stack))
            if worker and len(started) == 1:
                await service.first_proofs()
            return service

        yield start

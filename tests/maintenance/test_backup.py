import dataclasses
import shutil
import stat

import pytest

from handraise.actions import allowed_ids
from handraise.core.actions.action import ActionDetail, Call
from handraise.core.actions.endings import ending
from handraise.core.errors import Conflict, HandraiseError, NotFound
from handraise.core.request import Question
from handraise.folder import DataFolder
from handraise.maintenance import after_restore, erasure
from handraise.maintenance import backup as backups
from handraise.service.embedding import embedded
from handraise.store import migrate, requests
from handraise.store.database import bare_store, open_store
from handraise.store.maintenance import copying, spent_ids
from tests.support.actions import held, settled
from tests.support.forking import forked
from tests.support.processes import run
from tests.support.provider import Calls
from tests.support.service import eventually, new_id
from tests.support.stored import agents, everything, install, named

# Dies as if the power had gone, with every row written and nothing committed.
DYING = """
import os, signal
from handraise.cli.main import main
from handraise.maintenance import after_restore
after_restore.account_for = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.fixture
def backup(tmp_path):
    return tmp_path / "what? 100% ü.backup"


async def back_up(url, path):
    async with bare_store(url) as store:
        return await backups.back_up(store, path)


async def restore(url, path, **options):
    async with bare_store(url) as store:
        return await backups.restore(store, path, "test", **options)


@pytest.mark.both_databases
async def test_nothing_that_ran_after_the_backup_runs_again(start, settings, server, backup, cli, request, monkeypatch):
    monkeypatch.setenv("HANDRAISE_DATABASE_URL", settings.database_url)
    ran = []
    service = await start(**agents(server, ran))
    client = service.client
    review, open_call = await service.hold(), await held(service)
    allowed = await settled(service, "lookup")
    server.play(Calls(("refund", {"order": 1})), Calls(("lookup", {"order": 1})), "Done.")
    loop = await client.send("shop", Question(query="It broke."))
    assert (await cli("data", "backup", backup)).code == 0

    for id in (review.id, open_call.id, *loop.waiting_on):
        await client.decide(id, "approve", "Fine.")
    later, lost = await settled(service, "lookup", id=new_id()), await service.hold("Lost?")
    for action in (open_call, allowed, later):
        await client.claim(action.id)
    await service.temporal.get_workflow_handle(loop.id).result()
    last_event = [event async for event in client.log()][-1].id
    assert "is running on" in (await cli("data", "restore", backup, "--replace")).err
    await service.stop()
    # Started while the service is down, and so not yet stored.
    direct = await service.temporal.start_workflow(
        "action", {"agent": "support", "tool": "lookup", "arguments": {}}, id=new_id(), task_queue=settings.task_queue
    )

    async def all_are_listed():
        query = f"TaskQueue = '{settings.task_queue}'"
        runs = [found async for found in service.temporal.list_workflows(query)]
        shared = [
            await allowed_ids.ids_in(service.backend, run) for run in runs if run.workflow_type == "allowed_calls"
        ]
        return {later.id, lost.id, direct.id} <= {run.id for run in runs}.union(*shared)

    await eventually(all_are_listed)
    # The database is lost, so only Temporal knows what came after the backup.
    url = f"sqlite:///{backup.parent}/new.db"
    if settings.database_url.startswith("postgres"):
        url = request.getfixturevalue("postgres").new_database()
    monkeypatch.setenv("HANDRAISE_DATABASE_URL", url)
    restored = await cli("data", "restore", backup)
    assert restored.code == 0 and open_call.id in restored.out and allowed.id in restored.out

    async with embedded(service.backend.config, dataclasses.replace(settings, database_url=url)) as (backend, client):
        for action in (open_call, allowed):
            with pytest.raises(Conflict):
                await client.claim(action.id)
            assert "may or may not have" in ending(await client.get(action.id))
        with pytest.raises(Conflict, match="cancelled"):
            await client.decide(open_call.id, "approve")
        with pytest.raises(Conflict, match="may have run"):
            await settled(dataclasses.replace(service, client=client), "lookup", id=later.id)
        assert (await client.report(allowed.id, "It did run.")).run == "succeeded"
        assert (await direct.result())["outcome"] == "released"
        assert (await backend.engine.status(lost.id)).name == "TERMINATED"

        async def loop_is_held():
            return [found for found in await client.reviews() if found.id == loop.id]

        assert "restored from a backup" in (await eventually(loop_is_held))[0].reason
        assert ran == [("refund", 1), ("lookup", 1)]
        assert (await client.review(review.id)).deadline == review.deadline
        await client.decide(review.id, "reject")
        assert (await client.wait_for(review.id)).outcome == "rejected"
        assert [event.id async for event in client.log("data.restored")] > [last_event]


@pytest.mark.both_databases
async def test_a_backup_is_one_moment_of_a_running_service(folder, database_url, backup, tmp_path, monkeypatch):
    await install(folder, database_url)
    before, batches = await everything(database_url), copying._batches
    async with open_store(database_url) as serving:

        async def with_a_write_after_each_table(db, table):
            async for rows in batches(db, table):
                yield rows
            async with serving.write() as tx:
                row = requests.new(Question(query="?"), kind="answer", agent="a", caller="c", query="?")
                await requests.add(tx, row)

        with monkeypatch.context() as busy:
            busy.setattr(copying, "_batches", with_a_write_after_each_table)
            await back_up(database_url, backup)

    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    backup.chmod(0o400)
    await restore(url := f"sqlite:///{tmp_path}/new.db", backup, nothing_ran=True)
    after = await everything(url)
    assert after["events"].pop()["type"] == "data.restored"
    assert after.pop("requests") == [row | {"wake": row["live"]} for row in before.pop("requests")]
    assert after | {"marks": []} == before | {"marks": [], "sessions": [], "sign_in_links": []}


@pytest.mark.both_databases
async def test_replacing_is_all_or_nothing_and_keeps_what_was_run_or_erased(folder, database_url, backup, monkeypatch):
    await install(folder, database_url)
    await back_up(database_url, backup)
    ids = named(await everything(database_url))
    erased = [ids[name] for name in ("answer that taught", "tool loop", "tool loop's call")]
    async with open_store(database_url) as store, store.write() as tx:
        for id in erased[:2]:
            await erasure.from_store(tx, id, "test")
        call = Call(id="later", tool="lookup", arguments={})
        await requests.add(
            tx,
            requests.new(
                call,
                kind="action",
                agent="support",
                caller="c",
                query="?",
                detail=ActionDetail(tool="lookup", arguments={}),
            ),
        )
    before = await everything(database_url)

    with pytest.raises(Conflict, match="is not empty"):
        await restore(database_url, backup)
    if database_url == folder.database_url:
        dying = ["-c", DYING, "data", "restore", backup, "--replace", "--data", folder.path]
        assert (await run(*dying, program=forked())).returncode == -9
    with monkeypatch.context() as faulty, pytest.raises(ZeroDivisionError):
        faulty.setattr(after_restore, "account_for", lambda *_, **__: 1 / 0)
        await restore(database_url, backup, replace=True)
    assert await everything(database_url) == before

    await restore(database_url, backup, replace=True)

    after = await everything(database_url)
    assert set(ids.values()) - set(named(after).values()) == set(erased)
    assert "café" not in repr(after) and "café" not in repr(before)
    async with open_store(database_url) as store, store.read() as db:
        assert [await spent_ids.why(db, id) for id in ("later", *erased)] == ["restore", *["erased"] * 3]
        assert await spent_ids.why(db, ids["waiting action"]) is None


async def test_a_file_that_is_not_a_whole_backup_is_refused(cli, folder, backup, tmp_path):
    await install(folder, folder.database_url)
    await back_up(folder.database_url, backup)
    whole, before = backup.read_bytes(), await everything(folder.database_url)

    for content, cause in (
        (b"", "not a whole file"),
        (whole[:-4096], "not a whole file"),
        (whole.replace(b"Aisle 4", b"Aisle 5", 1), "is damaged"),
        ((folder.path / "handraise.db").read_bytes(), "not a whole file"),
    ):
        (tmp_path / "bad").write_bytes(content)
        refused = await cli("data", "restore", tmp_path / "bad", "--replace")
        assert refused.code == 1 and cause in refused.err
    for args, cause in (
        (["restore", tmp_path / "missing"], "No such file"),
        (["backup", backup], "never overwrites"),
        (["backup", tmp_path / "missing" / "file"], "No such file"),
        (["backup", f"{tmp_path}/missing/"], "There is no folder"),
        (["restored", "yesterday"], "must look like"),
        (["restored", "2999-01-01"], "in the future"),
    ):
        refused = await cli("data", *args)
        assert refused.code == 1 and cause in refused.err

    assert (backup.read_bytes(), await everything(folder.database_url)) == (whole, before)


async def test_a_failed_backup_leaves_no_file(folder, tmp_path, monkeypatch):
    (backups := tmp_path / "backups").mkdir()
    with pytest.raises(NotFound, match="no handraise database"):
        await back_up(folder.database_url, backups / "empty")
    assert not (folder.path / "handraise.db").exists()
    await install(folder, folder.database_url)
    monkeypatch.setattr(copying, "last_number", lambda *_: 1 / 0)

    with pytest.raises(ZeroDivisionError):
        await back_up(folder.database_url, backups / "cut")

    assert list(backups.iterdir()) == []


async def test_an_older_backup_is_migrated_and_a_newer_one_refused(folder, backup, tmp_path, monkeypatch):
    await install(folder, folder.database_url)
    await back_up(folder.database_url, backup)
    whole, url = backup.read_bytes(), DataFolder(tmp_path).database_url
    later = shutil.copytree(migrate.MIGRATIONS, tmp_path / "migrations")
    (later / "versions" / "9999.py").write_text(
        f"from alembic import op\nrevision, down_revision = '9999', {migrate.formats()[0]!r}\n"
        "def upgrade():\n    op.execute('UPDATE users SET name = upper(name)')\n"
    )
    with monkeypatch.context() as next_version:
        next_version.setattr(migrate, "MIGRATIONS", later)
        with pytest.raises(HandraiseError, match="from an older handraise"):
            await back_up(folder.database_url, tmp_path / "newer")
        await restore(url, backup)
        await back_up(url, tmp_path / "newer")

    assert ([user["name"] for user in (await everything(url))["users"]], backup.read_bytes()) == (["RITA"], whole)
    with pytest.raises(HandraiseError, match="The backup is at format 9999"):
        await restore(folder.database_url, tmp_path / "newer", replace=True)

from datetime import timedelta

import pytest
from pydantic import ValidationError
from temporalio.service import RPCError

from handraise.activities import retention
from handraise.config import Config
from handraise.core.errors import Conflict
from handraise.store.tables.requests import requests
from handraise.store.tables.tasks import conversations
from handraise.store.transaction import now
from tests.support.actions import settled
from tests.support.service import eventually
from tests.support.stored import agents, everything, install, named

STILL_NEEDED = {
    *(f"waiting {kind}" for kind in ("answer", "check", "action", "task", "tool loop", "tool loop's call")),
    *("unclaimed action", "claimed action", "action with a grant", "rejection that stands"),
    *("unread task", "spot check"),
}


@pytest.mark.both_databases
@pytest.mark.schedules
async def test_only_what_is_old_and_no_longer_needed_goes(start, folder, database_url, server, monkeypatch):
    monkeypatch.setattr(retention, "BATCH", 4)
    await install(folder, database_url, server=server)
    service = await start(Config(agents=agents(server), retention="30d"))
    client, engine = service.client, service.backend.engine
    before = await everything(database_url)
    ids, old = named(before), now() - timedelta(days=31)
    async with service.backend.store.write() as tx:
        await tx.run(requests.update().values(created_at=old))
        await tx.run(requests.update().where(requests.c.status == "done").values(finished_at=old))
        await tx.run(requests.update().where(requests.c.id == ids["check"]).values(finished_at=old + timedelta(days=2)))
        await tx.run(conversations.update().where(conversations.c.id == "t2").values(ended_at=old))
    schedule = engine.client.get_schedule_handle(engine.own_id("retention"))

    async def sweep():
        await schedule.trigger()

        async def started():
            return (await schedule.describe()).info.recent_actions

        id = (await eventually(started))[-1].action.workflow_id
        await service.keep_history(id, "retention/swept")
        return await engine.client.get_workflow_handle(id).result()

    removed = await sweep()

    after = await everything(database_url)
    assert named(after).keys() == STILL_NEEDED | {"check", "tool loop"}
    assert removed == len(before["requests"]) - len(after["requests"])
    assert [event.data["requests"] async for event in client.log("retention.applied")] == [removed]
    assert {event["request"] for event in after["events"]} == {None, *named(after).values()} | {
        row["id"] for row in before["spent_ids"]
    }
    assert [row["id"] for row in after["conversations"]] == ["t1"]
    for learned in ("examples", "lessons", "cases", "grades", "spot_checks", "grants", "accepted_rules"):
        assert after[learned] == before[learned]
    again = await engine.client.execute_workflow(
        "retention", {}, id=engine.own_id("again"), task_queue=engine.task_queue
    )
    assert again == 1 and "tool loop" not in named(await everything(database_url)), "an answer goes after its calls"

    with pytest.raises(Conflict, match="retention period"):
        await settled(service, "lookup", {"order": 1}, id=ids["action that ran"])
    assert (await client.ask("support", "Any brushes?", id=ids["released answer"])).answer == "Aisle 4, by the café."
    assert (await client.erase(ids["answer that taught"])).examples == 1

    await service.stop()
    await start(Config())
    with pytest.raises(RPCError):
        await schedule.describe()


def test_everything_is_kept_by_default_and_minutes_are_not_taken_for_months():
    assert Config().retention == "never"
    with pytest.raises(ValidationError, match="`m` is minutes"):
        Config(retention="6m")

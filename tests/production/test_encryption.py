import base64
import os

import pytest
from temporalio.api.common.v1 import Payload, WorkflowExecution
from temporalio.api.workflowservice.v1 import DeleteWorkflowExecutionRequest
from temporalio.client import Client, WorkflowFailureError

from handraise.config import Config
from handraise.core.errors import ConfigError
from handraise.encryption import SETTING, Keyring, key_of
from handraise.runtime.connection import data_converter, payloads_in
from handraise.service import running
from handraise.testing import replay, save_history
from tests.support.service import agent, eventually, new_id

OLD, NEW = (base64.b64encode(os.urandom(32)).decode() for _ in range(2))
MARKER = "marmalade"


async def stored(service, id):
    """The workflow's history and description, as Temporal keeps them."""
    handle = service.temporal.get_workflow_handle(id)
    messages = [*(await handle.fetch_history()).events, (await handle.describe()).raw_description]
    return b"".join(message.SerializeToString() for message in messages)


def draft(prompt):
    if "fail" in prompt.query:
        raise ValueError(f"Choked on {MARKER}")
    return f"Try {MARKER}."


def score(query, draft):
    return 0.5 if "unsure" in query else 0.9


@pytest.mark.schedules
async def test_temporal_holds_no_text_and_a_rotated_key_opens_what_waits(start, monkeypatch, tmp_path):
    described = agent(draft, score)
    secrets = [MARKER.encode(), b"Choked", b"calls.py", b"Judge draft", b"of the review", b"Begin under", b"answer for"]

    async def ask_both():
        reviews = [await service.hold(f"{mood} about {MARKER}") for mood in ("unsure", "fail")]
        for review in reviews:
            handle = service.temporal.get_workflow_handle(review.id)

            async def has_its_timer(handle=handle):
                return any(
                    [event.HasField("timer_started_event_attributes") async for event in handle.fetch_history_events()]
                )

            await eventually(has_its_timer)
        everything = b"".join([await stored(service, review.id) for review in reviews])
        return reviews, [secret for secret in secrets if secret in everything]

    monkeypatch.setenv(SETTING, f"plain,{OLD}")
    service = await start(described)
    (before, _), found = await ask_both()
    assert found == secrets
    await service.stop()

    monkeypatch.setenv(SETTING, OLD)
    service = await start(described)
    (unsure, failed), found = await ask_both()
    assert found == []
    assert f"Choked on {MARKER}" in failed.reason
    schedule = await service.temporal.get_schedule_handle(service.backend.engine.own_id("mend")).describe()
    assert {key_of(one) for one in payloads_in(schedule.raw_description.schedule)} == set(
        Keyring.from_environment().ids
    )
    await service.stop()

    monkeypatch.setenv(SETTING, f"{NEW}, {OLD}")
    service = await start(described)
    for review in (before, unsure, failed):
        await service.client.decide(review.id, "override", MARKER, answer=f"Use {MARKER}.")
        assert (await service.temporal.get_workflow_handle(review.id).result())["answer"] == f"Use {MARKER}."
    history = await stored(service, failed.id)
    assert MARKER.encode() not in history
    assert all(id.encode() in history for id in Keyring.from_environment().ids)

    # Another SDK, which knows nothing of the keys.
    plain, queue = await Client.connect(service.backend.settings.temporal_address), service.backend.engine.task_queue
    direct = await plain.start_workflow("answer", {"agent": "support", "query": "Hi"}, id=new_id(), task_queue=queue)
    assert (await service.temporal.get_workflow_handle(direct.id).result())["outcome"] == "released"
    assert (await service.client.call("GET", f"/requests/{direct.id}", person=True))["answer"] == f"Try {MARKER}."
    with pytest.raises(WorkflowFailureError) as failure:
        await service.temporal.execute_workflow(
            "answer", {"agent": MARKER, "query": "Hi"}, id=(bad := new_id()), task_queue=queue
        )
    assert MARKER in str(failure.value.cause)
    assert MARKER.encode() not in await stored(service, bad)

    await save_history(service.temporal.get_workflow_handle(failed.id), tmp_path / "failed.json")
    assert await replay(tmp_path / "failed.json") == 1
    for keys in (NEW, ""):
        monkeypatch.setenv(SETTING, keys)
        with pytest.raises(ConfigError, match=f"{SETTING} lacks that key"):
            await replay(tmp_path / "failed.json")


@pytest.mark.schedules
async def test_a_missing_key_stops_the_start_and_loses_nothing(start, monkeypatch, caplog):
    config = Config(agents={"support": agent("Probably.", 0.5)}, mend_every="1s")
    monkeypatch.setenv(SETTING, OLD)
    service = await start(config)
    first, second = await service.hold(), await service.hold()
    await service.stop()

    for keys in (NEW, ""):
        monkeypatch.setenv(SETTING, keys)
        with pytest.raises(ConfigError, match=f"{SETTING} lacks that key"):
            await start(config)

    # The start looks only at the oldest and the newest request, so a worker can still meet one that it cannot open.
    async def unchecked(*_):
        pass

    monkeypatch.setattr(running, "check_keys", unchecked)
    service = await start(config)
    await service.client.decide(first.id, "approve", "It is right.")
    await eventually(lambda: f"{SETTING} lacks that key" in caplog.text)
    assert (await service.temporal.get_workflow_handle(first.id).describe()).status.name == "RUNNING"

    # With the key lost for good, a deleted workflow starts again from the record.
    lost = DeleteWorkflowExecutionRequest(
        namespace="default", workflow_execution=WorkflowExecution(workflow_id=second.id)
    )
    run = (await service.temporal.get_workflow_handle(second.id).describe()).run_id
    await service.temporal.workflow_service.delete_workflow_execution(lost)

    async def has_started_again():
        return await service.backend.engine.status(second.id) and run.encode() not in await stored(service, second.id)

    await eventually(has_started_again)
    await service.client.decide(second.id, "approve", "It is right.")
    assert (await service.temporal.get_workflow_handle(second.id).result())["answer"] == "Probably."
    await service.stop()

    monkeypatch.setenv(SETTING, f"{NEW},{OLD}")
    service = await start(config)
    assert (await service.temporal.get_workflow_handle(first.id).result())["outcome"] == "approved"
    assert len(config.agents["support"].model.prompts) == 2


async def test_bad_keys_and_altered_payloads_are_refused(monkeypatch):
    assert data_converter().payload_codec is None
    for wrong in ("hunter2-hunter2", OLD[:-4], os.urandom(32).hex(), "plain"):
        monkeypatch.setenv(SETTING, f"{NEW},{wrong}")
        with pytest.raises(ConfigError, match=r"Entry 2 of \w+ is not 32 bytes") as refusal:
            data_converter()
        assert wrong not in str(refusal.value)

    monkeypatch.setenv(SETTING, f" {OLD}\r\n")
    keyring, payload = Keyring.from_environment(), Payload(data=b"text")
    one, other = await keyring.encode([payload, payload])
    assert one.data != other.data
    assert await keyring.decode([one, payload]) == [payload, payload]
    one.data = one.data[:-1] + bytes([one.data[-1] ^ 1])
    with pytest.raises(ConfigError, match="altered"):
        await keyring.decode([one])

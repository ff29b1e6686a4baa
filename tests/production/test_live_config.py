"""A changed config takes effect with nothing stopped, and one with a mistake changes nothing."""

import asyncio

import pytest
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.service import RPCError

from handraise import Config, NotFound
from handraise.activities.limits import provider_queue
from handraise.service.live_config import watching
from tests.cli.conftest import cli  # noqa: F401
from tests.support.actions import settled
from tests.support.receivers import SECRET, HttpReceiver
from tests.support.service import eventually

FUNCTIONS = "def draft(prompt):\n    return 'Yes.'\n\ndef score(query, draft):\n    return 1.0\n"
ANSWERING = """
system_prompt = "You answer."
model = "python:{module}:draft"
judge.scorer = "{module}:score"
learning.every = "{every}"
"""
HOOK = '[webhooks.crm]\nurl = "http://{}"\nsecret = "{}"\nevents = ["request.done"]\n'


async def _every(service, name):
    """The schedule's interval in hours, or None if there is no such schedule."""
    try:
        found = await service.temporal.get_schedule_handle(service.backend.engine.own_id(name)).describe()
    except RPCError:
        return None
    return found.schedule.spec.intervals[0].every.total_seconds() / 3600


async def _rates(service):
    """The calls a second that workers state for the provider's queue."""
    queue = TaskQueue(name=provider_queue(service.backend.engine.task_queue, "python"))
    asking = DescribeTaskQueueRequest(
        namespace=service.temporal.namespace, task_queue=queue, task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY
    )
    return {
        poller.rate_per_second
        for poller in (await service.temporal.workflow_service.describe_task_queue(asking)).pollers
    }


@pytest.mark.both_databases
@pytest.mark.schedules
async def test_one_command_changes_agents_schedules_channels_and_rates(start, cli, tmp_path, database_url, monkeypatch):  # noqa: F811
    monkeypatch.setenv("HANDRAISE_DATABASE_URL", database_url)
    monkeypatch.syspath_prepend(tmp_path)
    file = tmp_path / "handraise.toml"
    (tmp_path / "live_functions.py").write_text(FUNCTIONS)

    def answering(name, every, module="live_functions"):
        return f"[agents.{name}]" + ANSWERING.format(module=module, every=every)

    async def apply(*parts):
        file.write_text("\n".join(parts))
        return await cli("config", "apply")

    async def has(schedules, rate):
        return {name: await _every(service, name) for name in schedules} == schedules and rate in await _rates(service)

    rules, limit = '[agents.support]\ntools.{} = ["wire"]'.format, "model_calls_per_minute.python = {}".format
    file.write_text("\n".join([limit(600), rules("allow"), answering("old", "1h"), answering("kept", "1h")]))
    service = await start(Config.load(file))
    client = service.client
    await eventually(lambda: has({"learn/old": 1, "learn/kept": 1, "retention": None}, 10))

    for mistake, cause in [
        (rules("dney"), "dney"),
        (answering("new", "1h", "missing"), "'missing:draft' cannot be imported"),
        (HOOK.format("127.0.0.1:9", "short"), "webhooks.crm.secret"),
        ("", "is empty"),
    ]:
        ran = await apply(mistake)
        assert (ran.code, cause in ran.err, "Nothing was changed." in ran.err) == (1, True, True), ran
        assert (await cli("config", "apply", "--dry-run")).err == ran.err
    file.write_text("\n".join([limit(600), rules("deny"), answering("kept", "1h")]))
    tried = await cli("config", "apply", "--dry-run")
    assert (tried.code, tried.out.strip()) == (0, "It has no mistake. It would change agents.support, agents.old.")
    assert (await settled(service, "wire")).outcome == "released"

    async with HttpReceiver().listening() as first, HttpReceiver().listening() as second:
        after = ['retention = "30d"', limit(1200), rules("deny"), answering("kept", "2h"), answering("new", "3h")]
        ran = await apply(*after, HOOK.format(first.address, SECRET))
        assert ran.out.split(". ")[0] == "Config 2 is in force", ran
        assert "Removed: agents.old." in ran.out
        denied = await settled(service, "wire")
        assert denied.outcome == "rejected"
        assert (await client.ask("new", "Is it open?")).answer == "Yes."
        with pytest.raises(NotFound):
            await client.ask("old", "Is it open?")
        await eventually(lambda: has({"learn/old": None, "learn/kept": 2, "learn/new": 3, "retention": 1}, 20))
        await eventually(lambda: len(first.received) == 2)

        await apply(*after, HOOK.format(second.address, SECRET))  # Only a secret is new.

        async def reaches_the_second():
            await client.call("POST", "/channels/crm/test", person=True, timeout=90)
            return second.received

        await eventually(reaches_the_second)

    await apply(rules("allow"), answering("new", "3h"))
    await eventually(lambda: has({"learn/kept": None, "retention": None}, 100_000))
    assert (await settled(service, "wire")).outcome == "released"


async def test_a_file_that_is_saved_is_put_in_force_unless_it_has_a_mistake(start, tmp_path):
    file, told = tmp_path / "handraise.toml", asyncio.Queue()
    file.write_text('[agents.support]\ntools.allow = ["wire"]')
    service = await start(Config.load(file))

    async def save(text):
        (tmp_path / "swap").write_text(text)
        (tmp_path / "swap").replace(file)
        return await asyncio.wait_for(told.get(), 60), (await settled(service, "wire")).outcome

    async with watching(service.backend, file, told.put_nowait):
        assert await save('[agents.support]\ntools.deny = ["wire"]') == ((2, [], ["agents.support"], []), "rejected")
        mistake, outcome = await save('[agents.support]\ntools.allow = ["wire"')
        assert ("is not valid TOML" in mistake, outcome) == (True, "rejected")
        assert (await save('[agents.support]\ntools.allow = ["wire"]'))[1] == "released"

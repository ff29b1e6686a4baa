"""What Temporal Cloud would bill for a service with nothing to do."""

from datetime import timedelta

import pytest

from handraise.config import Config
from handraise.learning import idle_schedules
from tests.support.learning import give, learner
from tests.support.service import eventually

pytestmark = pytest.mark.schedules

# Three for a schedule's run, and two at most for the steps of a run that finds nothing.
ACTIONS_PER_RUN = 5


def schedule(service, name):
    return service.temporal.get_schedule_handle(service.backend.engine.own_id(name))


async def test_the_schedules_that_never_pause_cost_under_20_000_actions_a_month(start):
    service = await start(Config(agents={"support": learner()}, retention="30d"))

    described = [await schedule(service, name).describe() for name in ("mend", "retention")]

    runs = sum(timedelta(days=31) / found.schedule.spec.intervals[0].every for found in described)
    assert runs * ACTIONS_PER_RUN < 20_000


async def test_learning_pauses_while_nothing_happens_and_resumes_by_itself(start):
    timed = learner(learning={"every": "2s"})
    service = await start(Config(agents={"support": timed, "held": timed}, mend_every="1s"))
    await schedule(service, "learn/held").pause(note="By a person.")

    async def paused(name="support"):
        return (await schedule(service, f"learn/{name}").describe()).schedule.state.paused

    async def learned():
        return (await service.client.policy("support")).version > 1

    await eventually(paused)
    await give(service.client, paint="Unopened only.")
    await eventually(learned)

    assert await paused("held")


async def test_learning_does_not_pause_before_it_has_run(start, monkeypatch):
    service = await start(learner())
    schedules, much_later = idle_schedules.IdleSchedules(service.backend), idle_schedules.now() + timedelta(days=1)
    monkeypatch.setattr(idle_schedules, "now", lambda: much_later)

    await schedules.keep_in_step()

    assert not (await schedule(service, "learn/support").describe()).schedule.state.paused

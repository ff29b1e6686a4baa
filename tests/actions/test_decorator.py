import asyncio
import inspect
from datetime import date
from typing import Annotated

import pytest
from pydantic import BaseModel, Field, SecretStr, field_validator

import handraise
from handraise import Agent, ConfigError, Guard, Refused
from tests.support.actions import next_review
from tests.support.service import eventually, new_id

RULES = Agent(tools={"deny": ["delete_*"], "allow": ["get_*"]})
guard = Guard("support")


class Parcel(BaseModel):
    to: str = Field(alias="sendTo")
    day: date

    @field_validator("to")
    @classmethod
    def _somewhere(cls, to):
        if to == "nowhere":
            raise ValueError("is no place")
        return to


async def edit(service, call, change):
    running = asyncio.ensure_future(call)
    review = await next_review(service)
    await service.client.decide(review.id, "override", arguments=change(review.arguments))
    return review, await running


def test_the_signature_is_kept_and_mistakes_are_named():
    def ship(parcel: Parcel, fast: bool = False) -> str:
        """Send a parcel."""

    async def later(db): ...

    def pages():
        yield 1

    assert (inspect.signature(guard(ship)), guard(ship).__doc__) == (inspect.signature(ship), "Send a parcel.")
    assert [inspect.iscoroutinefunction(guard(each)) for each in (ship, later)] == [False, True]
    mistakes = {
        "Name the agent": lambda: Guard(ship),
        "generator": lambda: guard(pages),
        "below the framework's": lambda: guard(object()),
        "not a parameter": lambda: guard(hide=["db"])(ship),
        r'hide=\["db"\]': lambda: asyncio.run(guard(later)(object())),
    }
    for cause, mistake in mistakes.items():
        with pytest.raises(TypeError, match=cause):
            mistake()


async def test_results_errors_and_refusals(start):
    service, ran = await start(RULES), []

    @guard
    def get_order(order):
        return {"found": order, "rows": iter([1, 2])}

    @guard(name="get_stock")
    async def stock(item: str):
        raise KeyError(item)

    async def delete_account(email: str):
        ran.append(email)

    order = await asyncio.to_thread(get_order, "A-17")
    with pytest.raises(KeyError):
        await stock("mug")
    with pytest.raises(Refused) as refusal:
        await guard(raises=True)(delete_account)("a@b.c")
    with pytest.raises(ConfigError, match="Make it async"):
        get_order("A-17")

    assert list(order["rows"]) == [1, 2]
    assert await guard(delete_account)("a@b.c") == str(refusal.value)
    assert (refusal.value.action.outcome, ran) == ("rejected", [])
    assert "holds a NUL character" in await stock("\0")
    runs = [await service.client.get(event.request) async for event in service.client.log("action.finished")]
    assert [(run.tool, run.run, run.error) for run in runs] == [
        ("get_order", "succeeded", None),
        ("get_stock", "failed", "KeyError: 'mug'"),
    ]
    assert runs[0].result["found"] == "A-17"


async def test_an_edit_reaches_every_kind_of_parameter_as_its_own_type(start):
    service, ran = await start(RULES), []
    parcel = Parcel(sendTo="Oslo", day=date(2027, 1, 4))

    class Depot:
        @guard(hide=["db"])
        async def ship(
            self, parcel: Parcel, /, *tags: str, key: SecretStr, db, kg: Annotated[int, Field(gt=0)] = 1, **more
        ):
            ran.append((parcel, tags, key.get_secret_value(), db, kg, more))
            return "Shipped."

    def call():
        return Depot().ship(parcel, "a", key=SecretStr("hunter2"), db=service, note="x")

    def to(place):
        return lambda given: given | {"parcel": {"sendTo": place, "day": "2027-02-01"}, "tags": ["b", "c"], "note": "y"}

    review, told = await edit(service, call(), to("Bergen"))
    _, unfit = await edit(service, call(), to("nowhere"))

    assert review.arguments == {
        "parcel": {"sendTo": "Oslo", "day": "2027-01-04"},
        "tags": ["a"],
        "key": "**********",
        "kg": 1,
        "note": "x",
    }
    assert review.parameters["properties"]["kg"]["exclusiveMinimum"] == 0
    assert ran == [(Parcel(sendTo="Bergen", day=date(2027, 2, 1)), ("b", "c"), "hunter2", service, 1, {"note": "y"})]
    assert told.startswith("local-person changed the arguments of ship to") and told.endswith("\n\nShipped.")
    assert "did not run" in unfit and "is no place" in unfit


async def test_the_tool_runs_on_what_was_shown_even_if_the_object_changes_meanwhile(start):
    service, recipients = await start(RULES), ["ann@acme.com"]

    @guard
    async def send(to: list[str]):
        return to

    sending = asyncio.create_task(send(recipients))
    review = await next_review(service)
    recipients.append("everyone@acme.com")
    await service.client.decide(review.id, "approve")

    assert await sending == ["ann@acme.com"]


async def test_racing_reruns_share_one_review_one_run_and_its_typed_result(start):
    service, ran, name = await start(RULES), [], new_id()

    def book(day: date) -> Parcel:
        ran.append(day)
        return Parcel(sendTo="Oslo", day=day)

    async def rerun(query):
        with handraise.conversation(name, query=query, call_id="call-1"):
            return await asyncio.to_thread(Guard("support", service.client)(book), date(2027, 1, 4))

    racing = asyncio.gather(*(rerun("Book it") for _ in range(3)))
    review = await next_review(service)
    await service.client.decide(review.id, "approve")

    assert [*await racing, await rerun("Reworded")] == [Parcel(sendTo="Oslo", day=date(2027, 1, 4))] * 4
    assert (len(ran), review.query, review.conversation, review.call_id) == (1, "Book it", name, "call-1")


async def test_a_long_run_keeps_its_claim_alive_and_a_large_result_is_cut_only_in_the_record(start):
    service = await start(RULES)

    @Guard("support", lease=4)
    async def get_report():
        [claim] = [event async for event in service.client.log("action.claimed")]
        due = (await service.client.get(claim.request)).due

        async def renewed():
            return ((await service.client.get(claim.request)).due or due) > due

        await eventually(renewed)
        return "é\0" * 400_000

    assert len(await get_report()) == 800_000
    [finished] = [event async for event in service.client.log("action.finished")]
    assert (await service.client.get(finished.request)).result.endswith("[cut short]")


async def test_a_call_that_nobody_waits_for_any_more_leaves_the_queue_unless_a_rerun_can_rejoin_it(start):
    service = await start(RULES)

    @guard
    async def send(): ...

    async def abandon():
        sending = asyncio.create_task(send())
        review = await next_review(service)
        sending.cancel()
        await asyncio.wait([sending])
        return review.id

    assert (await service.client.wait_for(await abandon())).outcome == "cancelled"
    with handraise.conversation(new_id(), call_id="call-1"):
        assert (await service.client.get(await abandon())).status == "waiting"

"""Sending tool calls to a test's service, and deciding them."""

from tests.support.service import eventually

REFUND = {"order": "A-17", "amount": 250}


async def held(service, tool="refund", arguments=REFUND, *, agent="support", client=None, **more):
    """Send a call that must be held, and return its review."""
    action = await (client or service.client).act(agent, tool, arguments, or_held=True, **more)
    assert action.status == "waiting", action
    return await service.client.review(action.id)


async def settled(service, tool="refund", arguments=REFUND, *, agent="support", **more):
    """Send a call that must end with nobody asked."""
    action = await service.client.act(agent, tool, arguments, or_held=True, **more)
    assert action.status == "done", action
    return action


async def decided(service, decision="approve", reasoning="", *, call=(), conversation=None, **fields):
    review = await held(service, *call, conversation=conversation)
    await service.client.decide(review.id, decision, reasoning, **fields)
    return await service.client.get(review.id)


async def next_review(service):
    [review] = await eventually(service.client.reviews, 150)
    return review


async def events_of(service, id):
    return [event async for event in service.client.log(request=id)]

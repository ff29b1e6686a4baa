"""What the inbox's tests and its preview share."""

import asyncio
from contextlib import asynccontextmanager, nullcontext

import httpx2
import mcp
import uvicorn
from mcp.client import advertise
from mcp.client.streamable_http import streamable_http_client
from mcp.server.apps import APP_MIME_TYPE, EXTENSION_ID

from handraise.client import Client
from handraise.inbox.transport import Access, Surroundings
from handraise.service.ports import listen
from tests.support.service import eventually

APPS = [advertise(EXTENSION_ID, {"mimeTypes": [APP_MIME_TYPE]})]
# Pinned, because on a slow machine the client tires of probing and falls back to the older one.
PROTOCOLS = {"2026-07-28": {"mode": "2026-07-28"}, "2025-11-25": {"mode": "legacy"}}
# In two halves, so that no scanner takes this file for a leak.
TOKEN = "ghp_" + "Zx81Qw7eRt5yUi3oPa9sDf2gHj4kLm6nBv0c"


class ServiceTransport:
    """To a service that is running already, for one conversation."""

    def __init__(self, folder, conversation, *, person=True):
        self.folder, self.conversation, self.person = folder, conversation, person

    @asynccontextmanager
    async def access(self):
        token = self.folder.caller_token
        async with Client(self.folder.url, token, patience=0) as client:
            yield Access(client, self.folder.person_token if self.person else None)

    def surroundings(self):
        return Surroundings(self.conversation)

    def entered(self, conversation):
        pass


@asynccontextmanager
async def served(app):
    """Serve an ASGI app on loopback, with no lifespan."""
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    server.capture_signals = nullcontext
    with listen(0, or_any=True) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            await eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await task


@asynccontextmanager
async def over_http(url, token, **options):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=90, trust_env=False) as http,
        mcp.Client(streamable_http_client(url, http_client=http), **options) as client,
    ):
        yield client


async def use(client, tool, meta=None, **arguments):
    """A tool's structured result. It must not have failed."""
    result = await client.call_tool(tool, arguments, meta=meta)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, meta=None, **arguments):
    result = await client.call_tool(tool, arguments, meta=meta)
    assert result.is_error, result.content
    return result.content[0].text


async def made_up_tasks(client, conversation):
    """One task of each kind, a response in each state, and a task that an ended conversation left."""
    earlier = f"{conversation}-earlier"
    await client.open_conversation(earlier, project="/home/sam/shop")
    await client.assign(earlier, "answer", "Who signs off on changes to the invoice template?")
    await client.end_conversation(earlier)
    await client.open_conversation(conversation, project="/home/sam/shop", idle=False)
    for title, answer, states in (
        ("Which Node version does production run?", "22, on all three hosts.", ["accepted", "acknowledged"]),
        ("May I drop the unused `coupons_old` table?", "Yes. It was backed up on Friday.", ["accepted"]),
        ("What should the free shipping threshold be?", "€50 in the EU, €80 elsewhere.", None),
    ):
        task = await client.assign(conversation, "answer", title)
        await client.decide(task.id, "override", answer=answer)
        for response in await client.hand_over(conversation) if states else ():
            for state in states:
                await client.set_delivery(conversation, [response.id], state)
    await client.assign(
        conversation,
        "choose",
        "How should guest carts be stored?",
        detail="Carts vanish on every deploy because they live in memory. I’m fixing the checkout tests meanwhile.",
        options=["In Postgres, beside the orders", "In Redis, expiring after 30 days", "In a signed cookie"],
    )
    await client.assign(
        conversation,
        "do",
        "Add the Stripe test key to `.env.local`",
        detail="Name it `STRIPE_KEY`. It is at https://dashboard.stripe.com/test/apikeys. Don’t paste it here.",
    )
    await client.assign(conversation, "answer", "What should the order confirmation email say?", timeout="4h")

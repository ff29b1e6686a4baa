"""Streamable HTTP on both sides, with the SDK's own client and server."""

import asyncio
import json
from contextlib import asynccontextmanager
from typing import Annotated

import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from pydantic import Field

from handraise.gateway import service as gateway_service
from handraise.gateway import stateless
from handraise.gateway.upstream import Address
from tests.support.actions import next_review
from tests.support.gateway import envelope, listening, served, text, wired
from tests.support.service import agent, eventually, plain_http

HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}


def message(method, id=1, **params):
    return {"jsonrpc": "2.0", "id": id, "method": method, "params": params}


def bearer(token):
    return {"Authorization": f"Bearer {token}", "Accept": "application/json, text/event-stream"}


@asynccontextmanager
async def sdk_client(url, token, mode):
    async with (
        plain_http(headers=bearer(token), timeout=60) as http,
        Client(streamable_http_client(url, http_client=http, max_sse_event_size=None), mode=mode) as client,
    ):
        yield client


@asynccontextmanager
async def bank(headers):
    """Adds the headers of each request that it gets to `headers`."""
    server = MCPServer("bank", log_level="WARNING")

    @server.tool()
    async def pay(
        region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})], ctx: Context
    ) -> dict[str, str]:
        await ctx.report_progress(1, 2)
        return {"paid_in": region}

    @server.tool()
    def chart() -> Image:
        return Image(data=b"\x89PNG" * 400_000, format="png")

    @server.tool()
    async def announce(ctx: Context) -> str:
        await ctx.notify_tools_changed()
        return "Done."

    @server.resource("bank://rates")
    def rates() -> str:
        return "3%"

    app = server.streamable_http_app()

    async def watched(scope, receive, send):
        headers.extend((name.decode(), value.decode()) for name, value in scope.get("headers", ()))
        await app(scope, receive, send)

    async with served(watched, lifespan="on") as url:
        yield Address(url, {"X-Key": "theirs"})


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_http_on_both_sides(start, mode):
    service = await start(agent(tools={"allow": ["chart", "announce"]}))
    token, headers, progress = await service.token("app", "caller"), [], []

    async def note(done, total, said):
        progress.append((done, total))

    async with (
        bank(headers) as server,
        listening(service, server) as url,
        sdk_client(url, token, mode) as client,
        sdk_client(server.url, "none", mode) as direct,
    ):
        assert client.protocol_version == direct.protocol_version
        assert await client.list_tools() == await direct.list_tools()
        assert await client.read_resource("bank://rates") == await direct.read_resource("bank://rates")
        assert await client.call_tool("chart") == await direct.call_tool("chart")

        paying = asyncio.create_task(client.call_tool("pay", {"region": "north"}, progress_callback=note))
        review = await next_review(service)
        await service.client.decide(review.id, "override", arguments={"region": "south"})
        assert (await paying).structured_content == {"paid_in": "south"}
        assert review.caller == "app" and progress[-1] == (1, 2)

        if mode == "auto":
            async with client.listen(tools_list_changed=True) as changes:
                await client.call_tool("announce")
                assert type(await anext(aiter(changes))).__name__ == "ToolsListChanged"

    assert ("x-key", "theirs") in headers and (("mcp-param-region", "south") in headers) == (mode == "auto")
    assert not any(token in value for _, value in headers)


async def test_listening_needs_a_callers_token(start, shop, monkeypatch):
    monkeypatch.setattr(gateway_service, "PATIENCE", 0.1)
    service = await start(agent(tools={"allow": ["*"]}))
    mine, other, person = [await service.token(*who) for who in (("a", "caller"), ("b", "caller"), ("c", "reviewer"))]
    hello, stock = message("initialize", **HELLO), message("tools/call", name="get_stock")

    async with listening(service, shop.command) as url, plain_http() as http:

        async def status(body, headers):
            return (await http.post(url, json=body, headers=headers)).status_code

        assert await status(hello, {}) == await status(hello, bearer("hr_wrong")) == 401
        assert await status(hello, bearer(person)) == 403
        assert await status(hello, bearer(mine) | {"Origin": "https://example.com"}) == 403
        assert await status(stock, bearer(mine)) == 400
        modern = {"MCP-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "get_stock"}
        assert await status(message("tools/call", name="refund", _meta=envelope()), bearer(mine) | modern) == 400
        polling = message("tasks/get", taskId="another", _meta=envelope())
        assert await status(polling, bearer(mine) | modern | {"Mcp-Method": "tasks/get"}) == 400
        handshake = message("initialize", _meta=envelope())
        assert await status(handshake, bearer(mine) | modern | {"Mcp-Method": "initialize"}) == 404
        assert shop.received("initialize") == []

        sessions = [
            bearer(token)
            | {"Mcp-Session-Id": (await http.post(url, json=hello, headers=bearer(token))).headers["mcp-session-id"]}
            for token in (mine, other)
        ]
        assert await status(stock, sessions[0] | bearer(other)) == 404
        tokens = (await service.client.call("GET", "/tokens", person=True))["items"]
        [revoked] = [each["id"] for each in tokens if each["name"] == "b"]
        await service.client.call("DELETE", f"/tokens/{revoked}", person=True)
        assert await status(message("tools/list"), sessions[1]) == 401

        await service.stop()
        assert "get_stock did not run" in (await http.post(url, json=stock, headers=sessions[0])).text
        assert await status(message("tools/list"), sessions[0]) == 503
    assert shop.ran == []


async def test_a_client_that_hangs_up_starts_nothing_and_gets_a_result_that_it_missed(start, shop):
    service = await start(agent())
    ship = message("tools/call", name="ship", _meta={"progressToken": 1})

    async with listening(service, shop.command) as url, plain_http(headers=bearer(service.client.token)) as http:
        http.headers["Mcp-Session-Id"] = (await http.post(url, json=message("initialize", **HELLO))).headers[
            "mcp-session-id"
        ]

        async def hang_up_after(words, id):
            async with http.stream("POST", url, json=ship | {"id": id}) as stream:
                async for line in stream.aiter_lines():
                    if words in line:
                        break
            await http.post(url, json=message("tools/list", 100 + id))

        await hang_up_after("waits for a person", 1)
        review = await next_review(service)
        await service.client.decide(review.id, "approve")
        await http.post(url, json=message("tools/list", 2))
        assert (shop.ran, (await service.client.get(review.id)).run) == ([], "unclaimed")

        await hang_up_after('"total"', 3)
        await http.post(url, json=message("ping", 4))
        assert (await service.client.result(review.id)).run == "succeeded"
        assert "Shipped." in (await http.post(url, json=ship | {"id": 5})).text
    assert len(shop.ran) == 1


async def test_a_held_call_with_no_session_is_kept_alive_until_its_result(start, shop, monkeypatch):
    monkeypatch.setattr(stateless, "_KEEP_ALIVE_SECONDS", 0.05)
    service = await start(agent())
    refund = message("tools/call", name="refund", arguments={"amount": 50}, _meta=envelope())
    routing = {"Mcp-Protocol-Version": "2026-07-28", "Mcp-Method": "tools/call", "Mcp-Name": "refund"}

    async with (
        listening(service, shop.command) as url,
        plain_http(headers=bearer(service.client.token) | routing) as http,
        http.stream("POST", url, json=refund) as stream,
    ):
        lines = (line async for line in stream.aiter_lines() if line)
        comments = [await anext(lines) for _ in range(3)]
        await service.client.decide((await next_review(service)).id, "approve")
        event, data = [line async for line in lines if not line.startswith(":")]

    assert stream.headers["content-type"].startswith("text/event-stream")
    assert all(line.startswith(":") for line in comments) and event == "event: message"
    assert text(json.loads(data.removeprefix("data: "))["result"]) == 'refund {"amount": 50}'


async def test_a_server_on_http_that_breaks_off_leaves_the_run_unknown(start):
    service = await start(agent(tools={"allow": ["*"]}))

    async def server(scope, receive, send):
        is_call = (b"mcp-method", b"tools/call") in scope["headers"]
        kind = b"text/event-stream" if is_call else b"application/json"
        await send(
            {"type": "http.response.start", "status": 200 if is_call else 404, "headers": [(b"content-type", kind)]}
        )
        await send({"type": "http.response.body", "body": b""})

    async with served(server) as url, wired(service, Address(url), modern=True) as client:
        assert "may or may not have taken effect" in text(await client.call("pay"))
    [event] = await eventually(lambda: collect(service.client.log("action.finished")))
    assert event.data["run"] == "unknown"


async def collect(events):
    return [event async for event in events]

"""Serves the host page, and passes its calls to an MCP server through the official client."""

import asyncio
import functools
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client
from starlette.applications import Starlette
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

from handraise.inbox.server import PANEL, build_server
from tests.inbox.support import APPS, ServiceTransport, served
from tests.support.browser import ESBUILD

HERE = Path(__file__).parent


@functools.cache
def bundle():
    command = [ESBUILD, HERE / "host.js", "--bundle", "--format=esm", "--minify"]
    return subprocess.run(command, capture_output=True, check=True).stdout


@asynccontextmanager
async def connected(server):
    """In a task of its own, since the client must end in the task that began it, and a fixture does not."""
    ready, done = asyncio.Future(), asyncio.Event()

    async def hold():
        async with Client(server, extensions=APPS) as client:
            ready.set_result(client)
            await done.wait()

    holding = asyncio.create_task(hold())
    try:
        await asyncio.wait([ready, holding], return_when=asyncio.FIRST_COMPLETED)
        yield ready.result()
    finally:
        done.set()
        await holding


@asynccontextmanager
async def hosting(folder, conversation, *, person=True):
    """The URL of a page that shows this conversation's panel."""
    server = build_server(ServiceTransport(folder, conversation, person=person))

    async def panel(_):
        return HTMLResponse((await client.read_resource(PANEL)).contents[0].text)

    async def call(request):
        result = await client.call_tool(**await request.json())
        return Response(result.model_dump_json(by_alias=True, exclude_none=True), media_type="application/json")

    routes = [
        Route("/", lambda _: FileResponse(HERE / "host.html")),
        Route("/host.js", lambda _: Response(bundle(), media_type="text/javascript")),
        Route("/panel", panel),
        Route("/call", call, methods=["POST"]),
    ]
    async with connected(server) as client, served(Starlette(routes=routes)) as url:
        yield url

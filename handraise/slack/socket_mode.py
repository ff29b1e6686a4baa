"""Clicks over a WebSocket that we open, so that the service needs no public address."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import aiohttp
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from handraise.core.slack.settings import APP_TOKEN, Slack, secret
from handraise.notifications.slack_api import SlackApi, sdk_log
from handraise.runtime.background import in_background
from handraise.slack.interactions import Interactions

PING_EVERY = 5.0
"""Seconds. It is also the SDK's pause before it connects again."""


@asynccontextmanager
async def connected(settings: Slack, interactions: Interactions) -> AsyncIterator[None]:
    """It connects in the background, so an outage at Slack does not hold up the start."""

    async def receive(client: AsyncBaseSocketModeClient, request: SocketModeRequest) -> None:
        answer = await interactions.answer(settings, request.payload) if request.type == "interactive" else None
        await client.send_socket_mode_response(SocketModeResponse(request.envelope_id, answer))

    async def forget_address(*_: object) -> None:
        """An address works once, and after a failed handshake the SDK would try the same one for ever."""
        client.wss_uri = None

    client = SocketModeClient(secret(APP_TOKEN), sdk_log, SlackApi(settings).web, ping_interval=PING_EVERY)
    client.socket_mode_request_listeners.append(receive)
    trace = aiohttp.TraceConfig()
    trace.on_request_start.append(forget_address)
    trace.freeze()
    client.aiohttp_client_session.trace_configs.append(trace)
    try:
        async with in_background(client.connect()):  # type: ignore[no-untyped-call]
            yield
    finally:
        await client.close()  # type: ignore[no-untyped-call]

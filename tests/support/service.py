"""A real service for one test: its own store, API, worker and task queue, on the session's Temporal server."""

import asyncio
import json
import os
import ssl
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2
from temporalio.service import RPCError

from handraise.client import Client
from handraise.core.agent import Agent
from handraise.runtime.backend import Backend
from handraise.testing import ScriptedJudge, ScriptedModel, save_history

HISTORIES = Path(__file__).parents[1] / "histories"
_NEUTRAL = {"identity": "worker", "taskQueue": {"name": "handraise"}}


def agent(drafts="A draft.", scores=0.9, *, timeout="1h", **more):
    """An agent with a scripted model and judge. A list is played in order; a function is used as it is."""
    model = drafts if callable(drafts) else ScriptedModel(drafts)
    scorer = scores if callable(scores) else ScriptedJudge(scores)
    review = {"timeout": timeout} | more.pop("review", {})
    described = {"system_prompt": "You answer.", "model": model, "judge": {"scorer": scorer}, "review": review}
    return Agent.model_validate(described | more)


def new_id():
    """Tests share one Temporal namespace, so an id must be unique across all of them."""
    return uuid.uuid4().hex


def plain_http(**options):
    """A client for http:// on this machine, which loads no certificates."""
    return httpx2.AsyncClient(verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), trust_env=False, **options)


async def eventually(probe, seconds=60):
    """The first truthy result of `probe`, which may be async."""
    pause = 0.02
    async with asyncio.timeout(seconds):
        while True:
            found = probe()
            if found := await found if asyncio.iscoroutine(found) else found:
                return found
            await asyncio.sleep(pause)
            pause = min(pause * 1.3, 0.25)  # A long wait must not take the CPU from what it waits for.


@dataclass
class Service:
    backend: Backend
    client: Client
    """Submits as the local caller, and decides as the local person."""
    stack: object

    @property
    def temporal(self):
        return self.backend.engine.client

    async def stop(self):
        await self.stack.aclose()

    async def first_proofs(self):
        """Wait for the runs that a start begins for each `max_error`. They would race a test for what it adds."""
        for name, described in self.backend.config.agents.items():
            if described.gate.max_error is not None:
                with suppress(RPCError):  # A start does not wait long for a busy Temporal to begin one.
                    await self.temporal.get_workflow_handle(self.backend.engine.own_id(f"learn/{name}/proof")).result()

    async def token(self, name, role, groups=(), agents=()):
        body = {"name": name, "role": role, "groups": groups, "agents": agents}
        return (await self.client.call("POST", "/tokens", body, person=True))["token"]

    async def client_as(self, name, role, groups=(), agents=()):
        token = await self.token(name, role, groups, agents)
        return await self.stack.enter_async_context(Client(self.client.url, token))

    async def http(self, name=None, role=None, groups=(), agents=()):
        """A plain HTTP client, with a new token if `name` is given."""
        headers = {"Authorization": f"Bearer {await self.token(name, role, groups, agents)}"} if name else {}
        http = plain_http(base_url=self.client.url, headers=headers, timeout=60)
        return await self.stack.enter_async_context(http)

    async def held(self, id):
        """The request's review, once it is open."""
        until_held = {"params": {"wait": 90, "until": "held"}, "timeout": 100}
        request = await self.client.call("GET", f"/requests/{id}", person=True, **until_held)
        assert request["status"] == "waiting", request
        return await self.client.review(id)

    async def hold(self, query="Can I return opened paint?", agent="support", **more):
        """Submit a question that will be held, and return its review."""
        return await self.held((await self.client.submit(agent, query, **more)).id)

    async def scheduled(self, id):
        """The name and task queue of each of a workflow's regular activities, in order."""
        events = (await self.temporal.get_workflow_handle(id).fetch_history()).events
        found = (event.activity_task_scheduled_event_attributes for event in events)
        return [(one.activity_type.name, one.task_queue.name) for one in found if one.activity_id]

    async def keep_history(self, id, name, *, finished=True):
        """With KEEP_HISTORIES=1, save this workflow's history for the replay tests, unless one has this name."""
        path = HISTORIES / f"{name}.json"
        if os.environ.get("KEEP_HISTORIES") and not path.exists():
            handle = self.temporal.get_workflow_handle(id)
            if finished:
                await asyncio.gather(handle.result(), return_exceptions=True)
            else:
                await asyncio.sleep(1)
            path.parent.mkdir(parents=True, exist_ok=True)
            await save_history(handle, path)
            # Histories name the machine and its folders, which no replay needs.
            scrub(path)


def scrub(path):
    def clean(value):
        if isinstance(value, dict):
            return {k: _NEUTRAL.get(k) or clean(v) for k, v in value.items() if k != "stackTrace"}
        return [clean(item) for item in value] if isinstance(value, list) else value

    path.write_text(json.dumps(clean(json.loads(path.read_text())), separators=(",", ":")) + "\n")

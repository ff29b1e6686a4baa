"""A call in the queue: sending it, waiting for a person, and telling the host what came of it."""

import dataclasses
import time
import uuid
from contextlib import suppress
from typing import Any

from handraise.core.errors import HandraiseError, Unavailable
from handraise.core.risk import Risk, Surroundings
from handraise.hosts.coding import desktop, rules
from handraise.hosts.coding.abandoned import cancelled_if_we_die
from handraise.hosts.coding.event import Event
from handraise.hosts.coding.limits import GRACE, seconds
from handraise.hosts.coding.responder import ACCEPT_WITHIN, NOT_ACCEPTED, Responder
from handraise.hosts.plain_http import PlainClient

_LONG_POLL = 25


class _Service:
    """Each call here is safe to repeat, and is, through any restart, until the hook's deadline ends the process."""

    def __init__(self, event: Event, responder: Responder) -> None:
        self._folder, self._responder = event.folder, responder
        self._remote = PlainClient.from_environment()
        self._late = NOT_ACCEPTED
        self.api = self._reach()

    def limit(self, seconds: float, late: str) -> None:
        self._late = late
        self._responder.limit(seconds, late)

    def call(self, method: str, path: str, body: object = None) -> dict[str, Any]:
        while True:
            try:
                return dict(self.api.call(method, path, body, timeout=_LONG_POLL + 10))
            except Unavailable as error:
                self._pause(error.message, 0.5)
                self.api = self._reach()

    def _reach(self) -> PlainClient:
        if self._remote:
            return self._remote
        from handraise.hosts import local_service

        local_service.start(self._folder)
        while not (api := local_service.arrived(self._folder)):
            self._pause(local_service.still_starting(self._folder), 0.1)
        return api

    def _pause(self, cause: str, seconds: float) -> None:
        self._responder.limit(self._responder.left, f"{self._late} {cause}")
        time.sleep(seconds)


def hold(event: Event, responder: Responder, where: Surroundings, risk: Risk, wait: str) -> None:
    patience, id = seconds(wait), str(uuid.uuid4())
    call = {
        "id": id,
        "tool": event.tool,
        "arguments": event.arguments,
        "conversation": event.conversation,
        "call_id": event.text("tool_use_id") or None,
        "metadata": {"host": event.host} | ({"subagent": kind} if (kind := event.text("agent_type")) else {}),
        "place": dataclasses.asdict(where),
        "timeout": wait,
    }
    service = _Service(event, responder)
    with cancelled_if_we_die(id, event.folder):
        action = service.call("POST", f"/agents/{rules.AGENT}/actions", call)
        service.limit(patience + GRACE, f"Nobody approved it within {wait}.")
        with suppress(HandraiseError, OSError):
            rules.copy_from(service.api, event.folder)
        while action["status"] == "running":
            action = service.call("GET", f"/requests/{id}?wait={_LONG_POLL}&until=held")
        if action["status"] == "waiting":
            responder.remark(f"handraise: waiting for a person at {service.api.url}/#/queue/{id}")
            what = risk.reason if risk.consequential else "A rule asks about its call"
            desktop.notify(f"{what}. Decide in the dashboard, or with `handraise review`.")
        while action["status"] != "done":
            action = service.call("GET", f"/requests/{id}?wait={_LONG_POLL}")
    service.limit(3 * ACCEPT_WITHIN, "It was decided, but the decision could not be collected.")
    # Only now, because it loads pydantic.
    from handraise.hosts.coding import outcomes

    if reply := outcomes.refusal(event, action):
        responder.reply(reply)
        return
    # The host runs the tool, so no result will follow.
    claimed = service.call("POST", f"/requests/{id}/claim", {"key": uuid.uuid4().hex, "reports": False})
    if reply := outcomes.approval(event, claimed):
        responder.reply(reply)

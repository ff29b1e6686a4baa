"""Our side of one run of a hook. The process ends here, with one reply at most, and always before the host gives up."""

import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from typing import NoReturn

ACCEPT_WITHIN = 10.0
"""Seconds from our start until the service has a call."""
NOT_ACCEPTED = f"The service had not accepted it after {ACCEPT_WITHIN:.0f} s."

Reply = dict[str, object]


def for_event(name: str, **fields: object) -> Reply:
    return {"hookSpecificOutput": {"hookEventName": name, **fields}}


def decision(verdict: str, reason: str, **more: object) -> Reply:
    return for_event("PreToolUse", permissionDecision=verdict, permissionDecisionReason=reason, **more)


class Responder:
    def __init__(self) -> None:
        self.guards = True
        """Whether a failure denies. It does until the event proves to be something other than a tool call."""
        self._parent = os.getppid()
        self._speaking = threading.RLock()
        self._replied = False
        self.limit(ACCEPT_WITHIN, f"The host sent no whole event within {ACCEPT_WITHIN:.0f} s.")
        # A thread, so that the deadline holds whatever the main one is stuck in.
        threading.Thread(target=self._watch, daemon=True).start()
        for name in ("SIGTERM", "SIGINT", "SIGHUP"):
            if number := getattr(signal, name, None):
                signal.signal(number, lambda *_: self.fail("The hook was stopped."))

    def limit(self, seconds: float, cause: str) -> None:
        """Fail with this cause, this long from now. It replaces the last limit."""
        self._deadline, self._cause = time.monotonic() + seconds, cause

    @property
    def left(self) -> float:
        return self._deadline - time.monotonic()

    def reply(self, reply: Reply) -> None:
        with self._speaking:
            if not self._replied:
                self._replied = True
                try:
                    print(json.dumps(reply), flush=True)
                except OSError:
                    # Where our output cannot be written, both hosts also take this as a denial.
                    self.end(2 if self.guards else 0, "handraise could not reply, so the call did not run.")

    def fail(self, cause: str) -> NoReturn:
        with self._speaking:
            if self.guards:
                advice = "If that goes on, your person can find out why with `handraise hook status`."
                self.reply(decision("deny", f"handraise did not let this call run. {cause} {advice}"))
            self.end(0, "" if self.guards else f"handraise: {cause}")

    def end(self, code: int = 0, remark: str = "") -> NoReturn:
        """At once, since a thread may be stuck, and the host is waiting."""
        with self._speaking:
            self.remark(remark)
            os._exit(code)

    def remark(self, text: str) -> None:
        """On standard error, which a host shows in its log, or gives to the agent when we exit with 2."""
        if text:
            with suppress(OSError, AttributeError, RuntimeError):
                sys.stderr.buffer.write(text.encode("utf-8", "backslashreplace") + b"\n")
                sys.stderr.flush()

    def _watch(self) -> None:
        while True:
            time.sleep(min(max(self.left, 0), 0.25))
            if self.left <= 0:
                self.fail(self._cause)
            if self._abandoned():
                self.fail("The host stopped waiting for it.")

    def _abandoned(self) -> bool:
        """A host may kill only the shell that runs us, or be killed itself."""
        import select

        if hasattr(select, "poll"):
            output = select.poll()
            output.register(1, 0)
            if any(events & (select.POLLERR | select.POLLHUP) for _, events in output.poll(0)):
                return True
        return os.getppid() != self._parent

"""Calling a user's function without letting it hold up anything else."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any

_own_loop: asyncio.AbstractEventLoop | None = None


def use_own_loop() -> None:
    """Run users' coroutines apart from the service, so that one which blocks cannot stall it.

    Only for processes that are ours. Inside a user's program they stay on its loop, which owns their connections.
    """
    global _own_loop
    _own_loop = asyncio.new_event_loop()
    threading.Thread(target=_own_loop.run_forever, name="handraise-coroutines", daemon=True).start()


async def call_function(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call a plain or async function. Whatever it raises is raised here, with `SystemExit` as a `RuntimeError`."""
    if inspect.iscoroutinefunction(function):
        result = function(*args, **kwargs)
    else:
        result = await _in_thread(lambda: function(*args, **kwargs))
    if not inspect.isawaitable(result):
        return result
    if _own_loop is None:
        return await _contained(result)
    return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(_contained(result), _own_loop))


async def _contained(awaitable: Awaitable[Any]) -> Any:
    try:
        return await awaitable
    except SystemExit as stop:
        raise RuntimeError(f"the function called exit({stop.code!r})") from None


def _in_thread(call: Callable[[], Any]) -> Awaitable[Any]:
    # A thread per call: functions that hang would use up any pool, and keep the process from exiting.
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(call())
        except (SystemExit, StopIteration) as stop:
            future.set_exception(RuntimeError(f"the function raised {stop!r}"))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return asyncio.wrap_future(future)

"""LangGraph: resuming each thread that the guard has paused."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from datetime import UTC, datetime, timedelta
from typing import Any

from langgraph.pregel import Pregel
from langgraph.types import Interrupt, StateSnapshot

from handraise.core.actions.action import Action
from handraise.hosts.frameworks.guard import Guard
from handraise.hosts.frameworks.resuming import resuming
from handraise.models.functions import call_function

Graph = Pregel[Any, Any, Any, Any]
_RESUMED_FOR = "handraise_resumed"
"""In the metadata of the checkpoints that a resumer writes, so that the next one can finish what it began."""


def resuming_graph(
    guard: Guard,
    graph: Graph,
    then: Callable[[str, Any], object] | None = None,
    *,
    options: Callable[[Action], dict[str, Any]] | None = None,
    name: str | None = None,
    at_once: int = 10,
    lease: float = 30,
) -> AbstractAsyncContextManager[None]:
    """`async with resuming_graph(guard, graph):` resumes each paused thread once its call is decided.

    `then`, plain or async, gets the thread's id and the graph's output, at least once, unless the thread has paused for
    another held call. `options` gives more arguments for `invoke`, such as `context` or `config`.
    """
    if not graph.checkpointer:
        raise TypeError("The graph has no checkpointer, so it has no thread to resume.")

    async def resume(action: Action) -> bool:
        given = dict(await call_function(options, action)) if options else {}
        config = dict(given.pop("config", {}))
        config["configurable"] = {"thread_id": action.conversation, **config.get("configurable", {})}
        state, is_async = await _state_of(graph, config)
        was_resumed = (state.metadata or {}).get(_RESUMED_FOR) == action.id
        is_stopped = _may_be_at_breakpoint(graph, state)
        was_cut_off = _was_cut_off(state, action, lease) and not is_stopped
        if not (was_resumed or was_cut_off or _is_paused_for(state, action)):
            return not state.next and _saved_after(state, action.created_at)
        if is_stopped:
            output = state.values
        else:
            config["metadata"] = {**config.get("metadata", {}), _RESUMED_FOR: action.id}
            given |= {"input": None, "config": config, "durability": "sync"}
            output = await (graph.ainvoke(**given) if is_async else asyncio.to_thread(graph.invoke, **given))
        if then and not any(map(_call_of, (await _state_of(graph, config))[0].interrupts)):
            await call_function(then, config["configurable"]["thread_id"], output)
        return True

    return resuming(guard, resume, name=name, at_once=at_once, lease=lease)


async def _state_of(graph: Graph, config: Any) -> tuple[StateSnapshot, bool]:
    """The thread's state, and whether its checkpointer has async methods."""
    try:
        return await graph.aget_state(config), True
    except NotImplementedError:
        return await asyncio.to_thread(graph.get_state, config), False


def _call_of(interrupt: Interrupt) -> str | None:
    return interrupt.value.get("handraise") if isinstance(interrupt.value, dict) else None


def _is_paused_for(state: StateSnapshot, action: Action) -> bool:
    return action.id in map(_call_of, state.interrupts)


def _saved_after(state: StateSnapshot, moment: datetime) -> bool:
    return state.created_at is not None and datetime.fromisoformat(state.created_at) > moment


def _was_cut_off(state: StateSnapshot, action: Action, lease: float) -> bool:
    """Its process died between sending the call and saving the pause: a live one would have moved by now."""
    decided_at = action.finished_at
    if not state.next or state.interrupts or decided_at is None or action.run not in (None, "unclaimed", "lapsed"):
        return False
    return not _saved_after(state, decided_at) and datetime.now(UTC) - decided_at > timedelta(seconds=lease)


def _may_be_at_breakpoint(graph: Graph, state: StateSnapshot) -> bool:
    """Resuming once more would take the thread past a stop that is the program's own."""
    before = graph.interrupt_before_nodes
    stops = graph.interrupt_after_nodes or before == "*" or set(state.next) & set(before)
    return bool(stops) and not any(map(_call_of, state.interrupts))

"""The guard: it holds a tool call, and runs it at most once, on the arguments that were approved."""

import asyncio
import functools
import inspect
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from inspect import BoundArguments
from typing import Any, NoReturn, ParamSpec, TypeVar, cast, overload

from pydantic_core import to_jsonable_python

from handraise.client import Client, connect
from handraise.client.blocking import BlockingClient
from handraise.client.embedded import embedded_here, serves_on_this_loop
from handraise.core.actions.action import Action, Report
from handraise.core.actions.assessment import canonical
from handraise.core.actions.endings import as_text, edit_notice, ending
from handraise.core.actions.globs import names
from handraise.core.actions.proposed import ProposedCall
from handraise.core.errors import ConfigError, Invalid, TooLarge
from handraise.core.rules import ToolRules, apply_rules
from handraise.hosts.frameworks import origins
from handraise.hosts.frameworks.already_guarded import mark_guarded
from handraise.hosts.frameworks.arguments import Arguments
from handraise.hosts.frameworks.attempt import Attempt, on_own_loop, returned
from handraise.hosts.frameworks.origins import Origin
from handraise.hosts.frameworks.pauses import ended_by
from handraise.hosts.frameworks.signatures import Signature
from handraise.hosts.frameworks.values import same

P = ParamSpec("P")
T = TypeVar("T")

_claimed: ContextVar[tuple[str, str] | None] = ContextVar("handraise_claimed", default=None)
"""The agent and tool whose call an adapter has claimed, so that a decorator beneath it does not ask again."""


class Refused(Exception):
    """A guarded call gave no result. The message is for the model, and `action` has the facts."""

    def __init__(self, message: str, action: Action | None = None) -> None:
        super().__init__(message)
        self.action = action


@dataclass(frozen=True)
class ToolUse:
    """One call of a tool."""

    tool: str
    arguments: Arguments
    origin: Origin
    schema: dict[str, Any] | None = None
    report: Callable[[Any], Report] = returned
    """How to record what the tool returns."""
    sent: dict[str, Any] | None = None
    """The arguments as the model wrote them. A rerun is known by these, since a default may be new each time."""


@dataclass(frozen=True)
class Ran:
    action: Action
    value: Any
    earlier: bool = False
    """It ran in an earlier or a racing attempt, and `value` is the recorded JSON."""

    @property
    def notice(self) -> str:
        return edit_notice(self.action)

    def with_notice(self) -> str:
        return f"{self.notice}\n\n{as_text(returned(self.value).result)}"


class Guard:
    """Holds the tool calls of one agent. Use it as a decorator, or give it to a framework's adapter.

    `client` defaults to the service that `embed()` is running in this process, and then to `connect()`.
    `interrupt` makes a held call pause its framework's run, so that no process has to stay up.
    `lease` is how many seconds after this process dies in mid-run the run counts as `unknown`.
    `metadata` goes with each call, for rules and limits. A function is called for it each time, where the tool is.
    """

    def __init__(
        self,
        agent: str,
        client: Client | BlockingClient | None = None,
        *,
        interrupt: bool = False,
        lease: float = 30,
        metadata: Mapping[str, Any] | Callable[[], Mapping[str, Any]] | None = None,
    ) -> None:
        if not isinstance(agent, str):
            raise TypeError('Name the agent first: guard = handraise.Guard("support"), and then @guard.')
        if not 1 <= lease <= 86_400:
            raise ValueError("lease must be from 1 to 86,400 seconds.")
        self.agent, self.interrupt, self._lease, self._metadata = agent, interrupt, lease, metadata
        self._given = client.client if isinstance(client, BlockingClient) else client

    @functools.cached_property
    def _connected(self) -> Client:
        return connect()

    @property
    def client(self) -> Client:
        """The client by which it finds the service."""
        return self._given or embedded_here() or self._connected

    def _attempt(self, use: ToolUse) -> Attempt:
        source = self.client
        origin, shown = origins.completed(use.origin), use.arguments.shown
        id = origin.request_id(self.agent, use.tool, use.arguments.exact if use.sent is None else use.sent)
        own = self._metadata() if callable(self._metadata) else self._metadata
        metadata = to_jsonable_python({**(own or {}), **(origin.metadata or {})})
        return Attempt(source, id, self.agent, use.tool, shown, origin, use.schema, metadata=metadata or None)

    def run(self, use: ToolUse, execute: Callable[[Any], Any]) -> Ran:
        """Call `execute` with the approved values. Raises `Refused`, or whatever `execute` raises."""
        attempt = self._attempt(use)
        if serves_on_this_loop(attempt.client.url):
            raise ConfigError(
                f"{use.tool} would wait on the event loop that embed() serves on, and so stop the service. "
                "Make it async, call it with asyncio.to_thread, or use handraise.blocking(handraise.embed(...))."
            )
        entering, report = on_own_loop(self._enter(attempt, use)), None
        try:
            action = entering.result()
            if not attempt.claimed:
                return self._without_running(attempt, use, action)
            try:
                with self._running(action):
                    value = execute(_approved(use, action, attempt.rules))
            except Exception as error:
                report = ended_by(error)
                raise
            report = use.report(value)
            return Ran(action, value)
        finally:
            entering.cancel()
            on_own_loop(attempt.leave(report)).result()

    async def arun(self, use: ToolUse, execute: Callable[[Any], Awaitable[Any]]) -> Ran:
        """As `run`, for an async tool."""
        attempt, report = self._attempt(use), None
        try:
            action = await asyncio.wrap_future(on_own_loop(self._enter(attempt, use)))
            if not attempt.claimed:
                return self._without_running(attempt, use, action)
            try:
                with self._running(action):
                    value = await execute(_approved(use, action, attempt.rules))
            except Exception as error:
                report = ended_by(error)
                raise
            report = use.report(value)
            return Ran(action, value)
        finally:
            await asyncio.shield(asyncio.wrap_future(on_own_loop(attempt.leave(report))))

    async def is_held(self, use: ToolUse) -> bool:
        """Whether the call must wait for a person, for a framework that asks before it calls the tool."""
        try:
            return await asyncio.wrap_future(on_own_loop(self._attempt(use).is_held()))
        except (Invalid, TooLarge):  # The call itself will tell the model.
            return False

    async def _enter(self, attempt: Attempt, use: ToolUse) -> Action:
        try:
            pause = self.interrupt and attempt.can_rerun and use.origin.pauses is not None
            return await attempt.enter(lease=self._lease, pause=pause)
        except (Invalid, TooLarge) as error:  # The model wrote the arguments, so the model is told.
            raise Refused(f"{use.tool} did not run. Its call cannot be checked: {error.message}") from None

    @contextmanager
    def _running(self, action: Action) -> Iterator[None]:
        token = _claimed.set((self.agent, action.tool))
        try:
            yield
        except Exception as error:
            if notice := edit_notice(action):
                error.add_note(notice)
            raise
        finally:
            _claimed.reset(token)

    def _without_running(self, attempt: Attempt, use: ToolUse, action: Action) -> Ran:
        if action.status != "done":
            _interrupt(use.origin, action, attempt.client.review_url(action.id))
        if action.run != "succeeded":
            raise Refused(ending(action), action)
        return Ran(action, action.result, earlier=True)

    @overload
    def __call__(self, function: Callable[P, T], /) -> Callable[P, T]: ...

    @overload
    def __call__(
        self, /, *, name: str | None = None, hide: Collection[str] = (), raises: bool = False
    ) -> Callable[[Callable[P, T]], Callable[P, T]]: ...

    def __call__(
        self,
        function: Callable[..., Any] | None = None,
        /,
        *,
        name: str | None = None,
        hide: Collection[str] = (),
        raises: bool = False,
    ) -> Any:
        """Guard a function, plain or async. A refusal, or word of an edit, is returned as text for the model.

        `name` is the tool's name for the rules. `hide` lists parameters that the model does not fill.
        `raises` is for callers that are not a model: a refusal raises `Refused`, and results are never reworded.
        """
        if function is None:
            return functools.partial(self, name=name, hide=hide, raises=raises)
        return _Guarded(self, function, name, hide, raises).wrapper()


def _approved(use: ToolUse, action: Action, rules: ToolRules | None) -> Any:
    try:
        values = use.arguments.approved(action.arguments)
    except Invalid as error:
        raise Refused(f"{use.tool} did not run. {error.message}") from None
    # An argument that an edit leaves out gets its default, which the service has not seen.
    has_defaults = not same(values.shown, action.arguments)
    if rules is not None and has_defaults and (why := _unseen_by(rules, action, values.shown)):
        raise Refused(f"{use.tool} did not run. Its defaults make the edit another call. {why}")
    return values.value


def _unseen_by(rules: ToolRules, action: Action, arguments: dict[str, Any]) -> str | None:
    """Why the rules might not let the action run on these arguments, though they do on its own."""
    calls = [ProposedCall.model_validate(dict(action, arguments=each)) for each in (action.arguments, arguments)]
    seen, whole = (apply_rules(rules, call.tool, call.arguments, metadata=call.metadata) for call in calls)
    if whole.effect == "deny" or whole.might_be_denied > seen.might_be_denied or whole.approvers > seen.approvers:
        return whole.reason
    for effect, rule in rules.entries():
        if rule.function and (effect == "deny" or rule.approvers > 1) and names(rule.tool, action.tool):
            return f"The function {rule.function} has not seen it."
    changed = (limit for limit in rules.limits_on(action.tool) if len(set(map(limit.share_of, calls))) > 1)
    return next((f'The limit "{limit}" has not counted it.' for limit in changed), None)


def _interrupt(origin: Origin, action: Action, url: str) -> NoReturn:
    held = {"handraise": action.id, "tool": action.tool, "arguments": action.arguments, "url": url}
    if origin.pauses == "pydantic_ai":
        from pydantic_ai import ApprovalRequired

        raise ApprovalRequired(metadata=held)

    from langgraph.types import interrupt

    # A resume value decides nothing: while the review is open, each one is passed over until LangGraph pauses.
    while True:
        interrupt(held)


class _Guarded:
    def __init__(
        self, guard: Guard, function: Callable[..., Any], name: str | None, hide: Collection[str], raises: bool
    ) -> None:
        if not inspect.isroutine(function):
            raise TypeError("@guard takes a function. Put it below the framework's own decorator.")
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(f"{function.__name__} is a generator, which has no one moment at which it has run.")
        if hasattr(function, "raw_function"):
            raise TypeError(
                f"Put @validate_call above @guard, or the rules would not see what {function.__name__} gets."
            )
        self._guard, self._function, self._raises = guard, cast(Callable[..., Any], function), raises
        self._name, self._signature = name or function.__name__, Signature(function, hide)

    def wrapper(self) -> Callable[..., Any]:
        def plain(*args: Any, **kwargs: Any) -> Any:
            bound = self._signature.bind(args, kwargs)
            if _claimed.get() == (self._guard.agent, self._name):
                with _claim_used():
                    return self._function(*args, **kwargs)

            def execute(approved: dict[str, Any]) -> Any:
                with _claim_used():
                    return self._start(bound, approved)

            try:
                return self._result(self._guard.run(self._use(bound), execute))
            except Refused as refusal:
                return self._refusal(refusal)

        async def awaited(*args: Any, **kwargs: Any) -> Any:
            bound = self._signature.bind(args, kwargs)
            if _claimed.get() == (self._guard.agent, self._name):
                with _claim_used():
                    return await self._function(*args, **kwargs)

            async def execute(approved: dict[str, Any]) -> Any:
                with _claim_used():
                    return await self._start(bound, approved)

            try:
                return self._result(await self._guard.arun(self._use(bound), execute))
            except Refused as refusal:
                return self._refusal(refusal)

        wrapper = awaited if inspect.iscoroutinefunction(self._function) else plain
        return mark_guarded(functools.wraps(self._function)(wrapper), self._guard)

    def _use(self, bound: BoundArguments) -> ToolUse:
        arguments, given = self._signature.arguments(bound), self._signature.injected(bound)
        if runtime := given.get("langchain"):
            origin = origins.of_langchain(runtime.tool_call_id, runtime.config, runtime.state)
        elif run := given.get("pydantic_ai"):
            origin = origins.of_pydantic_ai(run)
        elif run := given.get("openai_agents"):
            origin = origins.of_openai_agents(run)
        else:
            origin = origins.of_graph_node(given.get("call id"), canonical([self._name, arguments.exact]))
        return ToolUse(self._name, arguments, origin, self._signature.schema)

    def _start(self, bound: BoundArguments, approved: dict[str, Any]) -> Any:
        bound = self._signature.rebind(bound, approved)
        return self._function(*bound.args, **bound.kwargs)

    def _result(self, ran: Ran) -> Any:
        if ran.notice and not self._raises:
            return ran.with_notice()
        return self._signature.result(ran.value) if ran.earlier else ran.value

    def _refusal(self, refusal: Refused) -> str:
        if self._raises:
            raise refusal
        return with_notes(refusal)


def with_notes(error: Exception, text: str | None = None) -> str:
    """The text of a failure for the model, after word of any edit that led to it."""
    return "\n\n".join([*getattr(error, "__notes__", ()), str(error) if text is None else text])


@contextmanager
def _claim_used() -> Iterator[None]:
    """One claim is for one call: a tool that calls itself is asked about again."""
    token = _claimed.set(None)
    try:
        yield
    finally:
        _claimed.reset(token)

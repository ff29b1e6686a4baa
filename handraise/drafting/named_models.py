"""The models and functions behind the names in a policy, and in the config in force.

A name stands for the object that this process was given under it, or else for what it imports. One that is neither
raises `ConfigError`, which fails the step. Nothing else from this process's own config takes its place.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal, Self

from handraise.config import Config
from handraise.core.agent import Agent
from handraise.core.drafting.model_choice import ModelChoice, name_of, seconds, without_secrets
from handraise.core.errors import ConfigError
from handraise.core.imports import load_function
from handraise.core.learning.policy import Policy, Spec
from handraise.drafting import fitting
from handraise.drafting.functions import Tool, tools_of
from handraise.models.base import Model
from handraise.models.judge import check_scorer
from handraise.models.prices import PricedModel
from handraise.models.resolve import ModelSettings, hosted_model, object_model

Seat = Literal["drafter", "judge", "teacher"]


def teacher_of(agent: Agent) -> tuple[Seat, ModelChoice] | None:
    """The model that writes the agent's lessons and rewrites, if it has one that writes."""
    own = None if agent.learning.model is None else agent.learning.recorded()
    seats: dict[Seat, ModelChoice | None] = {"teacher": own, "drafter": agent.drafter, "judge": agent.judge_model}
    return next(((seat, choice) for seat, choice in seats.items() if choice and choice.model != "local"), None)


class NamedModels:
    def __init__(self, config: Config) -> None:
        """Resolves all that the config names, so that a missing key or function stops start-up."""
        self._own = config
        self._in_force: Callable[[], Config] = lambda: config
        self._models: dict[tuple[str, Seat, str], Model] = {}
        self._tools: dict[tuple[str, ...], dict[str, Tool]] = {}
        for name, agent in config.agents.items():
            spec = Spec.of(agent)
            with place(f"agents.{name}.model"):
                if spec.drafter and spec.drafter.model != "local":
                    model = self.model(name, "drafter", spec.drafter)
                    if agent.functions and not model.takes_tools():
                        raise ConfigError(
                            "this model cannot call `functions`. Use a hosted or LangChain model with tool calling."
                        )
            with place(f"agents.{name}.functions"):
                self.tools(name)
            with place(f"agents.{name}.judge"):
                if spec.scorer:
                    check_scorer(self.scorer(name, spec.scorer), spec.scorer)
                elif spec.judge and spec.judge.model != "local":
                    self.model(name, "judge", spec.judge)
            with place(f"agents.{name}.learning"):
                if teacher := teacher_of(agent):
                    self.model(name, *teacher)
                elif agent.learning.optimizer == "lessons":
                    raise ConfigError("the `lessons` optimizer needs a model that writes: set learning.model.")
                self.optimizer(name)

    def following(self, in_force: Callable[[], Config]) -> Self:
        self._in_force = in_force
        return self

    async def renew(self, own: Config) -> None:
        """This process's file may have been read again, with other credentials in a `base_url`."""
        if own is not self._own:
            self._own = own
            self._models.clear()

    def model(self, agent: str, seat: Seat, choice: ModelChoice) -> Model:
        key = agent, seat, choice.model_dump_json()
        if key not in self._models:
            self._models[key] = PricedModel(self._resolve(agent, seat, choice), choice, lambda: self._in_force().prices)
        return self._models[key]

    def scorer(self, agent: str, name: str) -> Callable[..., Any]:
        own = self._own.agents.get(agent)
        return self._function(name, own and own.judge.scorer)

    async def why_unfit(self, policy: Policy, draft: str) -> str | None:
        return await fitting.why_unfit(policy, draft, self._own, self._in_force())

    def behind(self, agent: str, spec: Spec) -> dict[str, Any]:
        """The object for each of `spec.functions`, and the pydantic model whose validators count."""
        own = self._own.agents.get(agent)
        given = (own.model, own.judge.model, own.judge.scorer) if own else ()
        validators = {spec.schema_model: own.schema} if own and spec.schema_model else {}
        return {name: self._object(name, *given) for name in spec.functions} | validators

    def tools(self, agent: str) -> dict[str, Tool]:
        described, own = self._in_force().agents.get(agent), self._own.agents.get(agent)
        functions = described.functions if described else []
        key = agent, *map(name_of, functions)
        if key not in self._tools:
            self._tools[key] = tools_of([self._function(each, *own.functions if own else ()) for each in functions])
        return self._tools[key]

    def optimizer(self, agent: str) -> Callable[..., Any] | None:
        """The user's own function, if the agent has one."""
        named, own = self._in_force().agent(agent).learning.optimizer, self._own.agents.get(agent)
        return None if named in ("examples", "lessons") else self._function(named, own and own.learning.optimizer)

    def _resolve(self, agent: str, seat: Seat, choice: ModelChoice) -> Model:
        own = self._own.agents.get(agent)
        tables: list[ModelChoice] = []
        if own:
            tables = [{"drafter": own, "judge": own.judge, "teacher": own.learning}[seat], own]
        if choice.provider == "python":
            given = (table.model for table in tables)
            return object_model(self._object(choice.model.removeprefix("python:"), *given), choice.model)
        settings = choice.model_dump(exclude={"attempts", "model_timeout"})
        # The store has the URL without its credentials.
        urls = (table.base_url for table in tables if table.base_url)
        settings["base_url"] = next((url for url in urls if without_secrets(url) == choice.base_url), choice.base_url)
        return hosted_model(ModelSettings(**settings, timeout=seconds(choice.model_timeout)), judge=seat == "judge")

    def _function(self, name: Any, *given: Any) -> Callable[..., Any]:
        function: Callable[..., Any] = self._object(name, *given)
        if not callable(function):
            raise ConfigError(f"{name!r} is not a function.")
        return function

    def _object(self, name: Any, *given: Any) -> Any:
        """What was given in Python may be a lambda or a closure, which no import would find."""
        for each in given:
            if each is not None and not isinstance(each, str) and name_of(each) == name:
                return each
        found = load_function(name, self._own.folder)
        # An object is recorded under the name of its class, and the class cannot stand in for it.
        if isinstance(found, type) and name not in given:
            raise ConfigError(f"{name!r} was given as an object, which this worker lacks. Start it with that config.")
        return found


@contextmanager
def place(key: str) -> Iterator[None]:
    """Say where in the config a mistake is."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{key}: {error.message}") from error

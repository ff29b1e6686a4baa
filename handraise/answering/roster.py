"""The models and scorers behind the names in a policy."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Literal

from handraise.answering.imports import load_function
from handraise.answering.toolbox import Tool, tools_of
from handraise.config import Config
from handraise.core.agent import Agent
from handraise.core.errors import ConfigError
from handraise.core.model_choice import ModelChoice, name_of, seconds
from handraise.core.policy import Spec
from handraise.models.base import Model
from handraise.models.judge import check_scorer
from handraise.models.resolve import ModelSettings, hosted_model, object_model, supports_tools

Seat = Literal["drafter", "judge", "teacher"]


def teacher_of(agent: Agent) -> tuple[Seat, ModelChoice] | None:
    """The model that writes the agent's lessons and rewrites, if it has one that writes."""
    own = None if agent.learning.model is None else agent.learning.recorded()
    seats: dict[Seat, ModelChoice | None] = {"teacher": own, "drafter": agent.drafter, "judge": agent.judge_model}
    return next(((seat, choice) for seat, choice in seats.items() if choice and choice.model != "local"), None)


class Roster:
    def __init__(self, config: Config) -> None:
        """Resolves all that the config names, so that a missing key or function stops start-up."""
        self._config = config
        self._models: dict[tuple[str, Seat, str], Model] = {}
        self.tools: dict[str, dict[str, Tool]] = {}
        for name, agent in config.agents.items():
            spec = Spec.of(agent)
            with place(f"agents.{name}.model"):
                if spec.drafter and spec.drafter.model != "local":
                    model = self.model(name, "drafter", spec.drafter)
                    if agent.functions and not supports_tools(model):
                        raise ConfigError(
                            "this model cannot call `functions`. Use a hosted or LangChain model with tool calling."
                        )
            with place(f"agents.{name}.functions"):
                self.tools[name] = tools_of(config, name)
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

    def model(self, agent: str, seat: Seat, choice: ModelChoice) -> Model:
        key = agent, seat, choice.model_dump_json()
        if key not in self._models:
            self._models[key] = self._resolve(agent, seat, choice)
        return self._models[key]

    def scorer(self, agent: str, name: str) -> Callable[..., Any]:
        described = self._config.agents.get(agent)
        scorer: Callable[..., Any] = self._function(name, described and described.judge.scorer)
        if not callable(scorer):
            raise ConfigError(f"{name!r} is not a function.")
        return scorer

    def optimizer(self, agent: str) -> Callable[..., Any] | None:
        """The user's own function, if the agent has one."""
        named = self._config.agent(agent).learning.optimizer
        if named in ("examples", "lessons"):
            return None
        optimizer: Callable[..., Any] = load_function(named, self._config.folder)
        if not callable(optimizer):
            raise ConfigError(f"{named!r} is not a function.")
        return optimizer

    def _resolve(self, agent: str, seat: Seat, choice: ModelChoice) -> Model:
        if choice.provider != "python":
            settings = choice.model_dump(exclude={"attempts", "model_timeout"})
            return hosted_model(ModelSettings(**settings, timeout=seconds(choice.model_timeout)), judge=seat == "judge")
        given = None
        if described := self._config.agents.get(agent):
            own = {"drafter": None, "judge": described.judge.model, "teacher": described.learning.model}[seat]
            given = described.model if own is None else own
        return object_model(self._function(choice.model.removeprefix("python:"), given), choice.model)

    def _function(self, name: str, given: Any) -> Any:
        """A function that was given in Python may be a lambda or a closure, which no import would find."""
        is_given = given is not None and not isinstance(given, str) and name_of(given) == name
        return given if is_given else load_function(name, self._config.folder)


@contextmanager
def place(key: str) -> Iterator[None]:
    """Say where in the config a mistake is."""
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{key}: {error.message}") from error

"""From what a config says to a model. A provider's SDK is loaded only when a model of that provider is asked for."""

import importlib
import inspect
import os
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

from handraise.core.drafting.providers import PROVIDERS, Provider, spellings
from handraise.core.errors import ConfigError
from handraise.core.text import excerpt
from handraise.models.base import Model
from handraise.models.endpoint import Endpoint, is_web_address, setting
from handraise.models.python import FunctionModel


@dataclass(frozen=True)
class ModelSettings:
    model: str
    """A provider, with ":NAME" for a model other than its default."""
    base_url: str | None = None
    api_key_env: str | None = None
    max_tokens: int = 4096
    max_tokens_name: Literal["max_completion_tokens", "max_tokens"] | None = None
    effort: str | None = None
    timeout: float = 120.0


def hosted_model(settings: ModelSettings, *, judge: bool = False) -> Model:
    """A provider's model. A bare provider name means its default tier, or with `judge` its judge tier."""
    kind, colon, given = settings.model.partition(":")
    provider = PROVIDERS.get(kind)
    if provider is None:
        raise ConfigError(
            f'model "{excerpt(settings.model)}" names no provider. Use {spellings()}, "local" '
            'or "python:module:function".'
        )
    name = given.strip() if colon else provider.judge_tier if judge else provider.default_tier
    if not name:
        raise ConfigError(f'model "{excerpt(settings.model)}" needs a model\'s name, as in "{kind}:NAME".')
    if settings.effort is not None and settings.effort not in provider.efforts:
        raise ConfigError(f"effort for {kind} must be one of {', '.join(provider.efforts)}.")
    if settings.base_url is not None and not is_web_address(settings.base_url):
        raise ConfigError('base_url must be an http or https address, such as "http://localhost:11434/v1".')
    host = urlsplit(settings.base_url or "").hostname
    foreign = host is not None and not host.endswith(provider.own_hosts)
    variable, key = _key(settings, provider, foreign)
    endpoint = Endpoint(
        name=name,
        base_url=settings.base_url,
        foreign=foreign,
        elsewhere=foreign or bool(provider.address_variable and setting(provider.address_variable)),
        key=key,
        key_variable=variable,
        max_tokens=settings.max_tokens,
        max_tokens_name=settings.max_tokens_name,
        effort=settings.effort or (None if colon else provider.tier_effort),
        timeout=settings.timeout,
    )
    model: Model = importlib.import_module(f"handraise.models.providers.{kind}").model_at(endpoint)
    return model


def _key(settings: ModelSettings, provider: Provider, foreign: bool) -> tuple[str | None, str | None]:
    """The variable that holds the key, and the key. A provider's own key goes to another server only when named."""
    named = settings.api_key_env
    if named is None and foreign:
        return None, None
    if named is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]*|[a-z_]+", named) and named not in os.environ:
        # Not quoted, since it may be the key itself.
        raise ConfigError("api_key_env must be the name of an environment variable that is set, not the key itself.")
    variables = provider.key_variables if named is None else (named,)
    for variable in variables:
        if key := setting(variable):
            if not re.fullmatch("[!-~]+", key):
                raise ConfigError(f"{variable} holds a space or a character that no API key has. Set it again.")
            return variable, key
    if named is None and provider.key_optional:
        return None, None
    raise ConfigError(f'model "{excerpt(settings.model)}" needs an API key. Set {variables[0]} in the environment.')


def object_model(obj: object, name: str) -> Model:
    """A user's function from a `Prompt` to text, or a LangChain chat model."""
    if inspect.isclass(obj):
        raise ConfigError(f"{name} is a class. Give a function, or an instance of a LangChain chat model.")
    if hasattr(obj, "ainvoke") and hasattr(obj, "bind_tools"):
        from handraise.models.langchain import LangChainModel

        return LangChainModel(obj, name)
    if not callable(obj):
        raise ConfigError(f"{name} is {type(obj).__name__}, which is neither a function nor a LangChain chat model.")
    try:
        inspect.signature(obj).bind("prompt")
    except TypeError:
        raise ConfigError(f"{name} must take one argument, the Prompt.") from None
    except ValueError:
        pass  # A compiled function need not have a signature.
    return FunctionModel(obj, name)

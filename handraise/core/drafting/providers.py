"""The providers of hosted models. A new one is a row here, and a file of the same name in `models/providers/`."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Provider:
    key_variables: tuple[str, ...]
    efforts: tuple[str, ...]
    address_variable: str | None = None
    """Sends calls elsewhere together with the usual key. The provider's file or SDK reads it."""
    own_hosts: tuple[str, ...] = ()
    """The endings of the hosts at which a `base_url` is the provider itself, and so gets the usual key."""
    key_optional: bool = False
    """With no key, the cloud's own credentials are used."""
    default_tier: str | None = None
    """The model that the provider's bare name means. Without one, the config must name a model."""
    judge_tier: str | None = None
    tier_effort: str | None = None
    judge_tier_needs: str | None = None
    """What an account must have to use the judge tier, and what to do without it."""
    price_list: str | None = None
    """Its name in `genai-prices`, where that is another."""
    priced_as: tuple[Literal["replied", "asked"], ...] = ("replied", "asked")
    """Which names of a model are looked up there, in order: the one in its reply, and the one that was asked for."""


_EFFORTS = ("low", "medium", "high", "xhigh", "max")
_ALL_EFFORTS = ("none", "minimal", *_EFFORTS)

PROVIDERS = {
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        _EFFORTS,
        address_variable="ANTHROPIC_BASE_URL",
        default_tier="claude-sonnet-5-6",
        judge_tier="claude-opus-5-6",
    ),
    "google": Provider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        ("minimal", *_EFFORTS[:-1]),
        default_tier="gemini-4-hydrogen",
        judge_tier="gemini-4-carbon",
        # Left to themselves these tiers think at "high", out of the same max_tokens as the answer.
        tier_effort="low",
        judge_tier_needs="The default judge, gemini-4-carbon, has no free tier. Turn on billing for the key's project, "
        'or set judge.model = "google:gemini-4-hydrogen".',
    ),
    "openai": Provider(("OPENAI_API_KEY",), _ALL_EFFORTS, address_variable="OPENAI_BASE_URL"),
    "azure": Provider(
        ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
        _ALL_EFFORTS,
        own_hosts=(".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com"),
        key_optional=True,
        priced_as=("replied",),  # A deployment's name does not say which model it is.
    ),
    "bedrock": Provider(
        ("AWS_BEARER_TOKEN_BEDROCK",),
        _ALL_EFFORTS,
        key_optional=True,
        price_list="aws",
        priced_as=("asked", "replied"),  # Only the first says whether the dearer regional price holds.
    ),
    "vertex": Provider((), ("minimal", *_EFFORTS), key_optional=True, price_list="google"),
}


def spellings() -> str:
    """Each way to name a hosted model, for an error message."""
    bare = [f'"{name}"' for name, provider in PROVIDERS.items() if provider.default_tier]
    return ", ".join([*bare, *(f'"{name}:NAME"' for name in PROVIDERS)])

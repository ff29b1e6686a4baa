"""What a call costs: by the config's price, or else by the list that comes with `genai-prices`. Nothing is fetched."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import genai_prices
from genai_prices.data_snapshot import get_snapshot

from handraise.core.drafting.model_choice import ModelChoice
from handraise.core.drafting.price import Price
from handraise.core.drafting.prompt import Prompt
from handraise.core.drafting.providers import PROVIDERS
from handraise.core.drafting.tools import ToolSpec, Turn
from handraise.core.drafting.usage import Spent, Usage
from handraise.core.errors import ModelFailure
from handraise.models.base import Model, Reply
from handraise.models.endpoint import setting
from handraise.models.hosted import HostedModel

Meter = Callable[[Usage], Awaitable[None]]
_meter: ContextVar[Meter | None] = ContextVar("meter", default=None)


@contextmanager
def metered(meter: Meter) -> Iterator[None]:
    """Tell `meter` of each call made in this context that was paid for, whether or not its reply was usable."""
    token = _meter.set(meter)
    try:
        yield
    finally:
        _meter.reset(token)


def price_of(
    usage: Usage, model: str, *, replied_as: str, base_url: str | None = None, prices: Mapping[str, Price]
) -> float | None:
    """US dollars for one call, or None if that is unknown.

    `model` is as a config writes it, such as "azure:DEPLOYMENT", and `replied_as` is the name in the reply.
    """
    provider, _, name = model.partition(":")
    # Some gateways leave the cached part out of the total.
    if (cached := usage.cached_tokens + usage.cache_write_tokens) > usage.input_tokens:
        usage = usage.model_copy(update={"input_tokens": usage.input_tokens + cached})
    for key in (model, f"{provider}:{replied_as}", name, replied_as):
        if key in prices:
            return prices[key].of(usage)
    if not usage.input_tokens:
        return None
    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    seller = _seller(provider, base_url)
    for listed in _listed_names(provider, seller, name, replied_as):
        with suppress(LookupError, ValueError):
            found = genai_prices.calc_price(tokens, listed, provider_id=seller)
            # The list has entries with no prices in them, and only some of those models are free.
            return float(found.total_price) if found.total_price or listed.endswith(":free") else None
    return None


def _seller(provider: str, base_url: str | None) -> str | None:
    """Whose price list holds. An address that the list does not know is taken for a gateway to the provider."""
    if provider not in PROVIDERS:
        return None
    row = PROVIDERS[provider]
    if address := base_url or (row.address_variable and setting(row.address_variable)):
        with suppress(LookupError):
            return get_snapshot().find_provider(None, None, address).id
    return row.price_list or provider


def _listed_names(provider: str, seller: str | None, name: str, replied_as: str) -> list[str]:
    # The name of a user's own object does not say which model it is.
    order = PROVIDERS[provider].priced_as if provider in PROVIDERS else ("replied",)
    names = [{"asked": name, "replied": replied_as}[which] for which in order]
    # "NAME:TAG" is how a model is named on one's own machine, where no list price holds.
    return [each for each in names if seller not in (None, "openai") or ":" not in each or each.startswith("ft:")]


class PricedModel:
    """Puts the cost on each reply of a model, and on each failure that was paid for."""

    def __init__(self, model: Model, choice: ModelChoice, prices: Callable[[], Mapping[str, Price]]) -> None:
        self.model, self._base_url, self._prices = model, choice.base_url, prices
        self._name = f"{choice.provider}:{model.endpoint.name}" if isinstance(model, HostedModel) else choice.model

    def takes_tools(self) -> bool:
        return self.model.takes_tools()

    async def generate(
        self,
        prompt: Prompt,
        *,
        schema: dict[str, Any] | None = None,
        tools: Sequence[ToolSpec] = (),
        turns: Sequence[Turn] = (),
    ) -> Reply:
        try:
            reply = await self.model.generate(prompt, schema=schema, tools=tools, turns=turns)
        except ModelFailure as failure:
            if failure.spent:
                failure.spent = failure.spent.model_copy(update=await self._charge(failure.spent))
            raise
        return reply.model_copy(update=await self._charge(reply))

    async def _charge(self, reply: Spent) -> dict[str, Any]:
        cost = price_of(reply, self._name, replied_as=reply.model, base_url=self._base_url, prices=self._prices())
        usage = Usage(**reply.used(), cost=cost, unpriced_calls=int(cost is None))
        if meter := _meter.get():
            await meter(usage)
        return usage.used()

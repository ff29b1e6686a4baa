"""What one model call used and cost, or several together."""

from typing import Any

from handraise.core.fields import Record
from handraise.core.text import counted


class Usage(Record):
    input_tokens: int = 0
    """The whole prompt, whether cached or not."""
    output_tokens: int = 0
    cached_tokens: int = 0
    """The part of `input_tokens` that the provider read from its cache."""
    cache_write_tokens: int = 0
    """The part of `input_tokens` that the provider wrote to its cache."""
    cost: float | None = None
    """In US dollars, for the calls whose price is known. None if there was no such call."""
    unpriced_calls: int = 0
    """How many calls `cost` leaves out, because their price is unknown."""

    def used(self) -> dict[str, Any]:
        return self.model_dump(include=set(Usage.model_fields), exclude_defaults=True)

    def __add__(self, other: "Usage") -> "Usage":
        ours, theirs = self.used(), other.used()
        return Usage(**{name: ours.get(name, 0) + theirs.get(name, 0) for name in ours | theirs})

    def cost_in_words(self, times: float = 1) -> str:
        """`times` scales the amount, as for a cost per 1,000 requests."""
        if self.cost is None:
            return "unknown" if self.unpriced_calls else "no paid calls"
        calls = counted(self.unpriced_calls, "call")
        return dollars(self.cost * times) + (f", without {calls} of unknown price" if self.unpriced_calls else "")


class Spent(Usage):
    """What one reply used, and the model that gave it."""

    model: str


def dollars(amount: float) -> str:
    """To the cent, or to two significant digits where that says more, so that a small cost never reads as none."""
    decimals = -int(f"{amount:.1e}".partition("e")[2]) + 1 if amount else 2
    return f"${amount:,.{max(decimals, 2)}f}"

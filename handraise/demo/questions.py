"""What the demo's customers ask."""

from typing import NamedTuple


class Sample(NamedTuple):
    query: str
    team: str
    """What the scripted reviewer answers. The agent never sees it."""
    alike: str | None = None
    """The same matter in other words, to ask after learning."""


STREAM = [
    Sample("My parcel still has not arrived", "shipping"),
    Sample("There are two charges on my card for one order", "billing"),
    Sample("The app freezes and then crashes", "technical support"),
    Sample("How do I stop getting your newsletter?", "account", "Please stop sending me the newsletter"),
    Sample("Can I exchange this jacket for a bigger size?", "returns"),
    Sample("I want a refund for the lamp that I sent back", "returns"),
    Sample("Do you deliver to Norway?", "shipping"),
    Sample("My loyalty points have disappeared", "account", "Where did my loyalty points go?"),
    Sample("I would like to close my account", "account"),
    Sample("I forgot my password and can't log in", "account"),
]

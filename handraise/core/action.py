"""A tool call that an agent wants to make."""

from typing import Literal

from handraise.core.request import Request
from handraise.core.review import Review


class Action(Request):
    kind: Literal["action"]


class ActionReview(Review):
    kind: Literal["action"]

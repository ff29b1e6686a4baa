"""A question that an agent leaves for its person."""

from typing import Literal

from handraise.core.request import Request
from handraise.core.review import Review


class Task(Request):
    kind: Literal["task"]


class TaskReview(Review):
    kind: Literal["task"]

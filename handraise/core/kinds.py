"""The shapes of each kind of request. What is done with each is in `handraise/kinds.py`."""

from typing import Annotated, NamedTuple

from pydantic import ConfigDict, Field, TypeAdapter

from handraise.core.actions.action import Action, ActionDetail, ActionReview, ActionReviewDetail, Call
from handraise.core.detail import Detail, RequestDetail
from handraise.core.request import Answer, AnswerDetail, Kind, Question, Submission
from handraise.core.reviews import AnswerReview, AnswerReviewDetail
from handraise.core.tasks import NewTask, Task, TaskDetail, TaskReview, TaskReviewDetail


class Shape(NamedTuple):
    workflow: str
    noun: str
    """How a notification begins."""
    body: type[Submission]
    detail: type[RequestDetail]
    review_detail: type[Detail]


KINDS: dict[Kind, Shape] = {
    "answer": Shape("answer", "An answer", Question, AnswerDetail, AnswerReviewDetail),
    "check": Shape("answer", "An answer", Question, AnswerDetail, AnswerReviewDetail),
    "action": Shape("action", "An action", Call, ActionDetail, ActionReviewDetail),
    "task": Shape("task", "A task", NewTask, TaskDetail, TaskReviewDetail),
}
WORKFLOWS = sorted({shape.workflow for shape in KINDS.values()})
DRAFTED = tuple(kind for kind, shape in KINDS.items() if shape.detail is AnswerDetail)
"""The kinds whose drafts are spot-checked, and whose decisions teach."""

AnyRequest = Annotated[Answer | Action | Task, Field(discriminator="kind")]
AnyReview = Annotated[AnswerReview | ActionReview | TaskReview, Field(discriminator="kind")]

any_request: TypeAdapter[AnyRequest] = TypeAdapter(AnyRequest, config=ConfigDict(defer_build=True))
any_review: TypeAdapter[AnyReview] = TypeAdapter(AnyReview, config=ConfigDict(defer_build=True))

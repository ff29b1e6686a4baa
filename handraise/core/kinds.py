"""Requests and reviews of any kind, told apart by `kind`."""

from typing import Annotated

from pydantic import Field, TypeAdapter

from handraise.core.action import Action, ActionReview
from handraise.core.request import Answer
from handraise.core.review import AnswerReview
from handraise.core.task import Task, TaskReview

AnyRequest = Annotated[Answer | Action | Task, Field(discriminator="kind")]
AnyReview = Annotated[AnswerReview | ActionReview | TaskReview, Field(discriminator="kind")]

any_request: TypeAdapter[AnyRequest] = TypeAdapter(AnyRequest)
any_review: TypeAdapter[AnyReview] = TypeAdapter(AnyReview)

"""What a learning run found."""

from datetime import datetime
from typing import Literal

from handraise.core.drafting.usage import Usage
from handraise.core.errors import Conflict
from handraise.core.fields import Record
from handraise.core.learning.example import Example, Lesson
from handraise.core.learning.policy import VersionStatus
from handraise.core.learning.suggestions import Suggestion
from handraise.core.text import excerpt

Trigger = Literal["person", "schedule", "examples", "proof"]
RunOutcome = Literal["running", "promoted", "waiting", "proving", "failed", "unchanged", "error"]
"""`waiting` needs a person, `proving` needs spot checks, `failed` is the regression check, `error` all else."""


class Grade(Record):
    """How one version did on one case."""

    passed: bool
    draft: str | None = None
    score: float | None = None
    reason: str = ""
    wrong_fields: list[str] = []
    """With a schema: the fields in which the draft differs from `expected`."""
    quotes_expected: bool = False
    """The draft holds `expected` word for word. Set only where the judge is a scorer that cannot see `expected`."""

    def blocks(self, before: "Grade", *, must_pass: bool) -> bool:
        """Whether this grade keeps a candidate back. A case that got no draft was not checked, so it does too."""
        if not self.passed:
            # A case that fails either way still guards the fields that were right.
            breaks_a_field = before.draft is not None and not set(self.wrong_fields) <= set(before.wrong_fields)
            return must_pass or before.passed or self.draft is None or breaks_a_field
        return before.passed and before.quotes_expected and not self.quotes_expected


class CaseResult(Record):
    case: str
    query: str
    must_pass: bool
    before: Grade
    """Under the version that was active."""
    after: Grade
    """Under the candidate, as it was last checked."""
    blocks: bool


class Blame(Record):
    example: Example | None
    """None for a change of the optimizer's own, and for an example that was erased since."""
    case: str
    reason: str


class RunFacts(Record):
    """What a run's row and its report share."""

    id: int
    agent: str
    trigger: Trigger
    started_by: str
    started_at: datetime
    finished_at: datetime | None = None
    outcome: RunOutcome
    summary: str


class Report(RunFacts):
    base: int | None = None
    """The version that was active when it began."""
    version: int | None = None
    """The version that it made or promoted."""
    version_status: VersionStatus | None = None
    """That version's status now. `outcome` is how the run ended."""
    examples_added: int = 0
    lessons_added: list[Lesson] = []
    lessons_removed: list[Lesson] = []
    cases: list[CaseResult] = []
    blamed: list[Blame] = []
    threshold: float | None = None
    """With `max_error`, what spot checks prove for the candidate."""
    suggestions: list[Suggestion] = []
    notes: list[str] = []
    usage: Usage = Usage()
    """What its model calls used and cost."""

    def refusal(self) -> Conflict:
        """For a run that kept a version from going live: why, with the first case that it fails."""
        failed = [result for result in self.cases if result.blocks]
        first = [f"Case {c.case} asks {excerpt(c.query, 100)!r}. {excerpt(c.after.reason)}" for c in failed[:1]]
        return Conflict(" ".join([self.summary, *first]).strip(), run=self.id, cases=[c.case for c in failed])

"""What any client may know about the agents, and what their dry runs showed."""

from handraise.core.fields import Record
from handraise.core.request import Kind


class AgentSummary(Record):
    name: str
    takes: list[Kind]
    """The kinds of request that it takes."""
    options: list[str]
    policy_version: int


class DryRunReport(Record):
    """How an agent's finished dry runs ended."""

    released: int
    would_hold: dict[str, int]
    """By cause."""

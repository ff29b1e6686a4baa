"""What any client may know about the agents."""

from handraise.core.fields import Record
from handraise.core.request import Kind


class AgentSummary(Record):
    name: str
    takes: list[Kind]
    """The kinds of request that it takes."""
    options: list[str]
    policy_version: int

"""The classifier's way in."""

from handraise.core.risk.names import name_risk, split_name
from handraise.core.risk.tiers import NOWHERE, RUNS, Risk, Surroundings


def classify(tool: str, arguments: object, surroundings: Surroundings = NOWHERE) -> Risk:
    return name_risk(split_name(tool.rpartition("__")[2])) or RUNS

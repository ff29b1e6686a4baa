"""Find where an agent acted without asking, in saved transcripts. It is offline, and never runs what it reads."""

from handraise.audit.report import RULES, Finding, Problem, Report, Run, Severity
from handraise.audit.scan import audit

__all__ = ["RULES", "Finding", "Problem", "Report", "Run", "Severity", "audit"]

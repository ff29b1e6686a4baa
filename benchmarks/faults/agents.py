"""The agents of the run. The judge keeps a ledger of its own, so the check need not take the store's word."""

import asyncio
import json
import math
import uuid
from pathlib import Path

from handraise import Prompt

CERTAINTY = 0.8
REFUSAL = "Sorry, not now."
LEDGER = "verdicts.jsonl"
_AGENT = """
[agents.{name}]
system_prompt = "You answer."
model = "python:benchmarks.faults.agents:draft"
refusal = "{refusal}"
judge.scorer = "benchmarks.faults.agents:score"
gate.certainty = {certainty}
review.timeout = "{timeout}"
learning = {learning}
cases = [{{ query = "sure", hint = "Any draft will do." }}]
tools = {{ deny = ["erase"], ask = ["pay"], judge = ["send"], allow = ["look"] }}
"""
CONFIG = 'mend_every = "5s"\npublic_url = "http://127.0.0.1"\n' + "".join(
    _AGENT.format(name=name, refusal=REFUSAL, certainty=CERTAINTY, timeout=timeout, learning=learning)
    for name, timeout, learning in [
        ("support", "1h", '{ every = "10s", after_examples = 5 }'),
        ("brief", "2s", '{ mode = "off" }'),
    ]
)


async def draft(prompt: Prompt) -> str:
    """No two drafts are the same, so a verdict on one attempt's draft cannot pass for a verdict on another's."""
    await asyncio.sleep(0.2)
    if prompt.query.startswith("no draft"):
        return ""
    return f"{'Redraft' if prompt.feedback else 'Draft'} {uuid.uuid4().hex}"


async def score(query: str, draft: str) -> float:
    await asyncio.sleep(0.2)
    if query.startswith("no verdict"):
        return math.nan
    if query.startswith("second try"):
        found = 0.9 if draft.startswith("Redraft") else 0.1
    else:
        found = 0.9 if query.startswith("sure") else 0.5
    with Path(LEDGER).open("a") as ledger:
        ledger.write(json.dumps({"query": query, "draft": draft, "score": found}) + "\n")
    return found

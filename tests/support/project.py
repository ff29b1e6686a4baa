"""A user's project on disk, for tests that run the real commands."""

MODELS = """
import pathlib, time

def step(name, query):
    '''Count the call, and stall for as long as a file asks.'''
    with open("calls.txt", "a") as calls:
        calls.write(f"{name} {query}\\n")
    while pathlib.Path(f"stall-{name}").exists() and name in query:
        time.sleep(0.05)

def draft(prompt):
    step("draft", prompt.query)
    return f"=Answer to {prompt.query}"

def score(query, draft):
    step("judge", query)
    return 0.5 if "unsure" in query else 0.9
"""
AGENT = """
[agents.{name}]
system_prompt = "You answer."
model = "python:my_models:draft"
judge.scorer = "my_models:score"
review.timeout = "{timeout}"
"""


class Project:
    """Agents `support` and `brief`. A query with "unsure" in it is held."""

    def __init__(self, path, brief="10s"):
        self.path = path
        self.config = path / "handraise.toml"
        (path / "my_models.py").write_text(MODELS)
        (path / "calls.txt").touch()
        self.config.write_text(AGENT.format(name="support", timeout="1h") + AGENT.format(name="brief", timeout=brief))

    def calls(self, query):
        lines = (self.path / "calls.txt").read_text().splitlines()
        return [line.split()[0] for line in lines if line.split(" ", 1)[1] == query]

    def stall(self, step):
        """Calls of `step` for a query that names it hang, until the returned file is removed."""
        flag = self.path / f"stall-{step}"
        flag.touch()
        return flag

"""Starting the suite's processes as forks of one that has imported the SDKs and frameworks.

Each process collects every test, and those imports are three quarters of that.
"""

import shlex

from tests.support.forking import forked

SLOW_TO_IMPORT = (
    "agents",
    "anthropic",
    "google.genai",
    "langchain.agents",
    "mcp",
    "openai.resources",
    "playwright.async_api",
    "pydantic_ai",
    "schemathesis",
    "scipy.stats",
)


def python():
    """The command that xdist follows with `-u -c CODE`."""
    return shlex.join([*forked(*SLOW_TO_IMPORT), "-c", "import sys; exec(sys.argv[-1])"])

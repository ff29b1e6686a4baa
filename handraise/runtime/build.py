"""What Temporal records as the code that ran each step."""

from importlib.metadata import version

BUILD_ID = f"handraise-{version('handraise')}"
"""Given none, a worker reads and hashes every imported module as it starts, which can take over a second."""

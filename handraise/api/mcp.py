"""The inbox's MCP server, at /mcp."""

from fastapi import FastAPI


def serve_mcp(app: FastAPI) -> None:
    """Needs no lifespan, since a mounted app gets none."""

"""Serving the dashboard's static files."""

from fastapi import FastAPI


def serve_pages(app: FastAPI) -> None:
    """Call it last: it takes every path that no route has."""

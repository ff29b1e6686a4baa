"""The HTTP API: the only way in."""

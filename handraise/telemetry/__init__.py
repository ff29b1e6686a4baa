"""Logs and traces. Neither ever holds users' text or a key."""

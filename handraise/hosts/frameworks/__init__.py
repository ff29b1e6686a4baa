"""Holding the tool calls of a user's own agent: a decorator for any function, and an adapter for each framework."""

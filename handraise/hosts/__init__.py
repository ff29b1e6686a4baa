"""Hooks for coding agents, and adapters for agent frameworks."""

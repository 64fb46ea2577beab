"""Deciding what can go: finished workspaces, and old records."""

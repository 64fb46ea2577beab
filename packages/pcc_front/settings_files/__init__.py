"""Editing JSON settings files that belong to a person."""

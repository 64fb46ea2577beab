"""Gathering and showing the state of a repository's work."""

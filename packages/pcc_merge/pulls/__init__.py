"""Pushing branches, opening their pull requests, and asking the forge to merge those."""

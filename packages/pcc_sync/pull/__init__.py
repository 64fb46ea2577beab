"""Bringing files back, without losing a local version."""

"""Predicting conflicts, resolving them, rebasing and landing."""

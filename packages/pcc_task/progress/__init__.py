"""Showing running tasks to a person who waits for them."""

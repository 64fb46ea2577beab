"""Keeping a command in one checkout from running the code of another."""

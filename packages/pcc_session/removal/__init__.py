"""Removing a worktree, after saving all that it holds."""

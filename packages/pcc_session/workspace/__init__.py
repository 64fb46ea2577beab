"""Creating, renaming, restoring and showing workspaces."""

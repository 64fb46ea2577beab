"""Sessions, workspaces and messages."""

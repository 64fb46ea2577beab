"""One worktree on disk: making it, setting it up, and finding the work that it holds."""

"""Questions about a checkout's work: its target, whether it is merged, and how to save it."""

"""Move a working tree to another place and back."""

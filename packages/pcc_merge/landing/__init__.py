"""The landing queue."""

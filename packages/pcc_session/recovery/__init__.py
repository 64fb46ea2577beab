"""Putting things right after a crash, a moved folder or a lost store."""

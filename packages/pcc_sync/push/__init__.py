"""Sending a local tree to the other side."""

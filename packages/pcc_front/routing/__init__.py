"""Handing a short verb over to the tool that owns it."""

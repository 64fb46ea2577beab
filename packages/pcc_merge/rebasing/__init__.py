"""Bringing a checkout onto its target."""

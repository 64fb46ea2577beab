"""Checking what comes out of a box, and importing it into a workspace."""

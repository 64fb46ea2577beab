"""Boxes: isolated machines in which commands run."""

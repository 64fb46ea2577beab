"""Sending scripts and files to a box, and collecting their output."""

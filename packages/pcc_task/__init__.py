"""Unattended agents: a prompt goes into a box, and a branch comes back."""

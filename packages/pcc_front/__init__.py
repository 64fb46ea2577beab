"""The front command: installation, settings, status, and short verbs that lead to the tools."""

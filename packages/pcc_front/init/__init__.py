"""`pcc init`: reading a project, and working out its settings."""

"""Starting, resuming and stopping an agent's session."""

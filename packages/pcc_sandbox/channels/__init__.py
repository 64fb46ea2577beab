"""Parts from which a provider builds its `shell`."""

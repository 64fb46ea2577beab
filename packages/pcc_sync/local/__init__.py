"""Which files of the local tree are sent."""

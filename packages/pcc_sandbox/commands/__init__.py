"""Running a command or a person's shell in a box, and following its log."""

"""Tables and help for a person at a terminal."""

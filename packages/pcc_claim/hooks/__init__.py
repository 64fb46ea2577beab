"""What is checked and claimed around an agent's edits and shell calls."""

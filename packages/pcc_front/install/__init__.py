"""Putting pcc into users' files, and taking it out again."""

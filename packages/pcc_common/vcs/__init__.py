"""Running git and gh, and reading repositories. Nothing here knows of pcc's store."""

"""Finding out what a fresh clone of a commit, set up and tested, would say."""

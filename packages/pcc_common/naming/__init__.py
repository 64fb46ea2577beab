"""The names of work on a command line: finding them in any repository, and asking for them."""

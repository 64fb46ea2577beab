"""The runner: the background process that takes tasks through their stages."""

"""Opening pull requests, and reading what became of them."""

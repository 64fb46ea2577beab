"""Finding conflicts between checkouts while the work is still going on."""

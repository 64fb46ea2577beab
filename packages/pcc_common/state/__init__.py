"""The store, its three shared tables, and the flag files that hooks read."""

"""Templates: a box's image, variables and set-up, as data. The built-in ones are the .toml here."""

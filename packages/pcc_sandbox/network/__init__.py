"""What a box may reach: allowed hosts and package registries."""

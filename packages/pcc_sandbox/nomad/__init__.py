"""What the nomad provider says to a cluster."""

"""What the native provider builds a box from."""

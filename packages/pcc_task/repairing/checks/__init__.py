"""What a repair must not do. Each check compares files, and runs none of the project's code."""

"""Getting a box for a task, and giving it what the agent needs."""

"""One native conversation with an agent, resumed for each prompt and each report."""

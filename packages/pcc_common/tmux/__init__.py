"""Reaching an agent that runs in tmux: finding its pane, reading it, and typing a prompt."""

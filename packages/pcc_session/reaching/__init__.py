"""Starting an agent in a tmux window, jumping to it, and reading what it last said."""

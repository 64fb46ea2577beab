"""What agents are told: the briefing, messages, and the hooks that deliver them."""

"""From a person's list of prompts to queued tasks, and what they will cost."""

"""The Claude client, its prompts, and what its calls cost."""

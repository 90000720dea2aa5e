"""A run in progress: who owns its device, and what may be sent to it."""

"""Real apps that nobody here wrote, each with its tasks and a way to read its own data."""

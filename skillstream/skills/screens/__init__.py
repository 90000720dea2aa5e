"""What a screen shows, where an element is on it, and what a step did to it."""

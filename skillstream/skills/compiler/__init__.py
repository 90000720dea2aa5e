"""From a trace to a skill."""

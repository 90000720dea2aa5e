"""Words, templates and values, apart from any screen or skill."""

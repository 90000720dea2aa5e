"""From a request to a skill and its values."""

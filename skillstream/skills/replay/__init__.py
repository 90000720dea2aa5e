"""Replay's decision, as a pure function."""

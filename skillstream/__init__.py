"""Learns a task on an app's screens once, then replays it with no model."""

"""Blobs, and the projections of the log."""

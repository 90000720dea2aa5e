"""Runs the past through the code of today, with no device and no model."""

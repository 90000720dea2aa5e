"""A simulated Android phone behind an adb server on loopback. No product code imports it."""

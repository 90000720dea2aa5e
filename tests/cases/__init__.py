"""What goes wrong in replay, on a real browser with no model. The app's own data judges each run."""

"""MiniWoB++, from the `miniwob` package."""

"""Web apps, through a Chromium-family browser and its DevTools protocol."""

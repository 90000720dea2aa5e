"""A scripted stand-in for the hosted model, which the real SDK reaches over loopback."""

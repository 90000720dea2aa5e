"""What people run: the client, the command line and their wiring."""

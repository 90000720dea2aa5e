"""`skillstream demo`: a small web app, and a tour that learns a task on it."""

"""A local web page for runs, skills and reports."""

"""Apps for tests and benchmarks to operate. Each keeps its own data, which is what judges a run."""

"""Plain frozen data. No I/O."""

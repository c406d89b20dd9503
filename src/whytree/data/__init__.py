"""From files and frames to a table, its schema, and the numbers that kernels read."""

"""The kernels that grow a tree: criteria, split search and partitioning."""

"""A tree in words. These modules read a model, and never ask which algorithm grew it."""

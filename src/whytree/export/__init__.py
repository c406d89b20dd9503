"""A tree in other languages. Each export answers as `predict` does, or refuses and says why."""

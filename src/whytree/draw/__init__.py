"""A tree in pictures: cards are laid out as a scene, which is written as SVG or painted."""

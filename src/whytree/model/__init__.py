"""One model for every algorithm: flat arrays, what a split means, routing, the saved form."""

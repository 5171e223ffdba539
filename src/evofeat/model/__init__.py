"""The fitted model that every method ends in."""

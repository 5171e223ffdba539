"""A blend of flexible models whose probabilities stand in for the labels of a small table."""

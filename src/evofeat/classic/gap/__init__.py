"""Smith and Bull's GAP: genetic programming builds features, and a genetic algorithm selects."""

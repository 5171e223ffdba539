"""The training rows, their folds, and cross-validated scores."""

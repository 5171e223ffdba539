"""Fitting many models on many folds: which, where, for how long, and what is kept."""

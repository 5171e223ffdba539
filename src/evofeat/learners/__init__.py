"""Classifiers on a matrix of feature values."""

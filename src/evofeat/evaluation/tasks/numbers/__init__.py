"""Predicting an amount, or a count."""

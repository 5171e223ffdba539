"""Held-out estimates, baselines and paired statistics."""

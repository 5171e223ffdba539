"""The kinds of outcome: each one's likelihood, and its link from scores to predictions."""

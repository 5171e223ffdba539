"""The kinds of scorer, one module each: what turns features' values into a prediction."""

"""The search for a sum of effects, for any family: additive, linear and scorecard models."""

"""The learners for which GAP can evolve features."""

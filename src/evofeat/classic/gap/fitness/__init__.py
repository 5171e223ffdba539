"""A member's fitness: the cross-validated score of a learner on its features."""

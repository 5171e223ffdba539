"""The published methods, each with the learners that only it needs."""

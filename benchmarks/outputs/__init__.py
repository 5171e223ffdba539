"""The exports and the report."""

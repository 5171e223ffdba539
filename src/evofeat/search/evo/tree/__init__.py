"""The search for a small decision tree over formulas."""

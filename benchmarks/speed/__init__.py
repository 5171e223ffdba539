"""Time and memory: large tables, time budgets and clusters."""

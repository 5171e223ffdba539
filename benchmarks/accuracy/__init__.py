"""How well the methods predict, beside their peers and on planted rules."""

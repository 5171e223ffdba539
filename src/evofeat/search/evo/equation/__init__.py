"""The search for one closed equation."""

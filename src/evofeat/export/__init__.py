"""The model as text for other systems."""

"""Decision trees that are evolved whole."""

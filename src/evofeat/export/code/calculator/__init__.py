"""A model as one HTML page that works out a row's prediction, offline."""

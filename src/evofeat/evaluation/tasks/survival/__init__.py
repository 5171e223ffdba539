"""Predicting the time to an event."""

"""A saved model on new rows: its scores, groups and drift, and its recalibration."""

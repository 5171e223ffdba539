"""The model as code that predicts: Python and SQL."""

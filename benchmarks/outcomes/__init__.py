"""The default search on tables of every outcome."""

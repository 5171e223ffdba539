"""A file as the commands need it: rows to fit on, to score on or to predict."""

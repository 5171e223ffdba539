"""Formulas over columns: operators, evaluation, printing and parsing."""

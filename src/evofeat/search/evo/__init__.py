"""The default search: formulas for a logistic model, or for a small tree."""

"""Kaizen Programming (de Melo and Banzhaf)."""

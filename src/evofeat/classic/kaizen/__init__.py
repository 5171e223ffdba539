"""Kaizen Programming (de Melo and Banzhaf), in its authors' words.

An *idea* is a formula, a *team* is a set of ideas that are used together, and the *standard* is
the current team.
"""

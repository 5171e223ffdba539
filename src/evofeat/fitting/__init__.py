"""Penalised likelihood for any family: the fit, its evidence and its intervals."""

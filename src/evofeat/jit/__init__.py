"""Compiling kernels, and their cache: the only package that knows numba."""

"""Bounds on what is read, set well above real use."""

MAX_FORMULA_DEPTH = 100
MAX_FORMULA_NODES = 10_000
MAX_MODEL_BYTES = 256 * 2**20

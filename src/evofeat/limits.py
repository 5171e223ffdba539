"""Bounds on what is read, set well above real use."""

MAX_FORMULA_DEPTH = 100
MAX_FORMULA_NODES = 10_000
MAX_MODEL_BYTES = 256 * 2**20

MAX_TABLE_BYTES = 16 * 2**30
MAX_COLUMNS = 100_000
MAX_CELL_CHARACTERS = 100_000
MAX_LINE_CHARACTERS = 10_000_000
MAX_CLASSES = 1_000
# A sheet, a Parquet file or sparse ARFF can describe far more cells than it has bytes.
MAX_SHEET_CELLS = 50_000_000
# Past the first number of cells, a sheet may span the second times as many as it fills.
FREE_SHEET_CELLS = 2_000_000
MAX_SPARSENESS = 20
MAX_CELLS = 1_000_000_000
# Real tables shrink about tenfold. Past the first size, a file may expand by the second at most.
FREE_EXPANSION_BYTES = 128 * 2**20
MAX_EXPANSION = 500

"""From a path or a stream to a `Grid` of cells: one module for each format."""

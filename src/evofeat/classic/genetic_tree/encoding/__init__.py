"""Trees and rows as the integer arrays that the kernels work on."""

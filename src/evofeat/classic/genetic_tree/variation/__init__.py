"""The kernels that make new trees from old ones."""

"""CART, after Breiman, Friedman, Olshen and Stone."""

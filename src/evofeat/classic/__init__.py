"""The published methods, each with the learners that only it needs.

The modules at this level serve several of them. Features are sorted once into the numbered slots
of `columns`, which `column_store` reuses. C4.5 and CART grow their trees in `nodes`.
"""

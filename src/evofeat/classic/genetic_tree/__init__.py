"""Decision trees that are evolved whole.

`steady` and `resizing` are the schedules. They reach the kernels of `variation` and `cost` through
a `Breeder`, and `final` turns the chosen genome into a fitted tree.
"""

"""Benchmarks: run each as `python -m benchmarks.PACKAGE.NAME`."""

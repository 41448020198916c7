"""Measurements, each a ratio or a time taken in one run: `python -m benchmarks.NAME`."""

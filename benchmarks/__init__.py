"""Measurements. Run them from the root of a clone, with the "benchmarks" extra installed."""

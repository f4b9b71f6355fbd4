"""Runs kernels over the lanes and segments of plain arrays."""

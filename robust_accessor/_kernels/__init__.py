"""Numba code over plain arrays. Importing any module here imports numba, so callers do it late."""

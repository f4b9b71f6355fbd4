"""Fits and their kin: tables, summaries and plots."""

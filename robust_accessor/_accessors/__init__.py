"""pandas and xarray: labels in, labels out. No statistics here."""

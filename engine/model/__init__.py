"""Fitted models: how they run and how they are stored. NumPy and SciPy only."""

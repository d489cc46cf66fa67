"""Splits by batch, tuning and scores."""

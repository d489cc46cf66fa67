"""Batches as they run: replayed, or followed from growing files."""

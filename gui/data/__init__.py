"""The Data page: the batches, their roles, and what is in their signals."""

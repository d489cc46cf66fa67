"""Seeded example processes. `catalog.simulate` is the way in."""

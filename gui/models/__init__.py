"""The Models page: versions and their states, upkeep, old against new, and the history."""

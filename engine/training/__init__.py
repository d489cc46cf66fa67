"""From a recipe to a validated model."""

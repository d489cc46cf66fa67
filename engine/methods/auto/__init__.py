"""Auto: several models of a batch's history, blended by their error on held-out batches."""

"""The Train page: the form, a model's result, its phases, and the comparison of methods."""

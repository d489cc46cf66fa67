"""The fitted parts that models are made of. The model file can hold any part in this folder."""

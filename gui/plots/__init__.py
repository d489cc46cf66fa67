"""Plots in the theme's colours that stay quick with any number of points."""

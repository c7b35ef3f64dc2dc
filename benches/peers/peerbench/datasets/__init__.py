"""Datasets, and the input files that are derived from them."""

"""A file for each step. Each loads, calls a layer, and saves."""

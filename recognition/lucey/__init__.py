"""Lucey et al. (2000): direct estimation of contours, and their Table 1."""

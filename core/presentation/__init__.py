"""One look for every figure and page."""

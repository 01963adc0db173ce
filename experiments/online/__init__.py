"""A sitting in a browser: the page that plays it, and the results that it sends."""

"""A study in the browser: writing its page, and bringing the results home."""

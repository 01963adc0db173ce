"""Which items there are, and which condition shows which."""

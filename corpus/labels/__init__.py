"""Label files and word lists, and the words that they give."""

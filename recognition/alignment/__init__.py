"""Word times from a soundtrack and the list that was read."""
